"""The goal-driven tree decoder of GTS (Xie and Sun, 2019)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.interface import (
    Forced,
    Head,
    Memory,
    OperatorHook,
    State,
    Step,
    operator_logits,
)
from mwpbaselines.backbones.layers import AdditiveScore, Dropout, Gate, attend
from mwpbaselines.backbones.tree_plan import plan_trees
from mwpbaselines.settings import ModelSettings
from mwpbaselines.symbols import Symbols
from mwpbaselines.targets import Targets


@dataclass(frozen=True)
class _Source:
    """What is worked out once for each problem. L is constants and numbers."""

    memory: Memory
    keys: Tensor  # [B, n, h]
    leaves: Tensor  # [B, L, h]
    leaf_mask: Tensor  # [B, L]
    leaf_keys: Tensor | None  # [B, L, h]; in training, dropout makes them differ at each node


@dataclass(frozen=True)
class TreeState(State):
    """The goal to meet next, and a stack, D deep, of the operators that still lack an operand."""

    source: _Source
    goal: Tensor  # [R, h]
    depth: Tensor  # [R]
    operators: Tensor  # [R, D]
    has_left: Tensor  # [R, D]
    held: Tensor  # [R, D, h] the right child's seed, and once the left child is done, its subtree


class TreeHead(Head[TreeState]):
    def __init__(self, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__()
        e, h = settings.embedding, settings.hidden
        self.first_leaf = symbols.first_leaf
        self.dropout = Dropout(settings.dropout)
        self.constants = nn.Parameter(torch.randn(len(symbols.constants), h))
        self.operator_embedding = nn.Embedding(len(symbols.operators), e)
        self.left_goal = Gate(h, h)
        self.right_goal = Gate(2 * h, h)
        self.seeds = Gate(2 * h + e, 2 * h)  # for the left child and the right one
        self.merge = Gate(e + 2 * h, h)
        self.attention = AdditiveScore(h, h, h)
        self.operator_score = nn.Linear(2 * h, len(symbols.operators))
        self.leaf_score = AdditiveScore(2 * h, h, h)

    @property
    def operator_table(self) -> Tensor:
        return self.operator_score.weight

    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        source = self._source(memory)
        plan = plan_trees(targets, memory.states.device)
        symbols = targets.symbols.flatten()

        subtrees = self._leaf_vectors(source, plan.leaf_rows, symbols[plan.leaves])
        for merge in plan.merges:
            left, right = (
                subtrees.index_select(0, merge.left),
                subtrees.index_select(0, merge.right),
            )
            subtrees = torch.cat([subtrees, self._merged(symbols[merge.nodes], left, right)])

        goal = self._left(memory.root.index_select(0, plan.levels[0].rows))
        features, attentions = [], []
        for level in plan.levels:
            feature, attention = self._look(source, level.rows, goal)
            features.append(feature)
            attentions.append(attention)
            if len(level.parents):
                parents = feature.index_select(0, level.parents)
                left, right = self._seeds(parents, symbols[level.parent_nodes])
                siblings = subtrees.index_select(0, level.left_subtrees)
                goal = torch.cat([self._left(left), self._right(siblings, right)])

        rows = torch.cat([level.rows for level in plan.levels])
        logp = self._logp(source, rows, torch.cat(features), torch.cat(attentions), hook)
        padded = logp.new_zeros(len(symbols), logp.shape[1]).index_copy(0, plan.nodes, logp)
        return Forced(padded.unflatten(0, targets.symbols.shape), targets.symbols, plan.mask)

    def start(self, memory: Memory, rows: Tensor) -> TreeState:
        goal = self._left(memory.root.index_select(0, rows))
        nothing = rows.new_zeros(len(rows), 0)
        return TreeState(
            rows=rows,
            done=torch.zeros_like(rows, dtype=torch.bool),
            source=self._source(memory),
            goal=goal,
            depth=torch.zeros_like(rows),
            operators=nothing,
            has_left=nothing.bool(),
            held=goal.new_zeros(len(rows), 0, goal.shape[1]),
        )

    def step(self, state: TreeState, hook: OperatorHook | None = None) -> Step:
        feature, attention = self._look(state.source, state.rows, state.goal)
        logp = self._logp(state.source, state.rows, feature, attention, hook)
        return Step(logp, attention, state.goal, (feature,))

    def advance(self, state: TreeState, step: Step, symbols: Tensor) -> TreeState:
        room = int(state.depth.max()) + 1 - state.held.shape[1]
        operators = nn.functional.pad(state.operators, (0, room))
        has_left = nn.functional.pad(state.has_left, (0, room))
        held = nn.functional.pad(state.held, (0, 0, 0, room))
        goal, depth, done = state.goal.clone(), state.depth.clone(), state.done.clone()

        # An operator goes on the stack, and its left child is next.
        at = (symbols < self.first_leaf).nonzero()[:, 0]
        left, right = self._seeds(step.pending[0][at], symbols[at])
        top = at, depth[at]
        operators[top], has_left[top], held[top] = symbols[at], False, right
        goal[at] = self._left(left)
        depth[at] += 1

        # A leaf closes every operator that has its left child. The next one's right child is next.
        at = (symbols >= self.first_leaf).nonzero()[:, 0]
        subtree = self._leaf_vectors(state.source, state.rows[at], symbols[at])
        while len(at):
            unfinished = depth[at] > 0
            done[at] = ~unfinished
            at, subtree = at[unfinished], subtree[unfinished]
            closes = has_left[at, depth[at] - 1]
            waits, sibling = at[~closes], subtree[~closes]
            top = waits, depth[waits] - 1
            goal[waits] = self._right(sibling, held[top])
            has_left[top], held[top] = True, sibling
            at = at[closes]
            depth[at] -= 1
            subtree = self._merged(operators[at, depth[at]], held[at, depth[at]], subtree[closes])
        return TreeState(state.rows, done, state.source, goal, depth, operators, has_left, held)

    def _source(self, memory: Memory) -> _Source:
        problems, _, hidden = memory.states.shape
        numbers = memory.states.gather(1, memory.number_positions[..., None].expand(-1, -1, hidden))
        leaves = torch.cat([self.constants.expand(problems, -1, -1), numbers], 1)
        leaf_mask = nn.functional.pad(memory.number_mask, (len(self.constants), 0), value=True)
        leaf_keys = None if self.training else self.leaf_score.project(leaves)
        return _Source(memory, self.attention.project(memory.states), leaves, leaf_mask, leaf_keys)

    def _look(self, source: _Source, rows: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        """The goal joined with its context [R, 2h], and the attention [R, n]."""
        scores = self.attention(self.dropout(goal), source.keys.index_select(0, rows))
        states = source.memory.states.index_select(0, rows)
        context, weights = attend(scores[:, None], states, source.memory.mask[rows])
        return torch.cat([goal, context[:, 0]], -1), weights[:, 0]

    def _logp(
        self,
        source: _Source,
        rows: Tensor,
        feature: Tensor,
        attention: Tensor,
        hook: OperatorHook | None,
    ) -> Tensor:
        table = self.operator_table
        if hook:
            table = hook(rows, feature.chunk(2, -1)[0], attention, table)
        feature = self.dropout(feature)
        if source.leaf_keys is None:
            keys = self.leaf_score.project(self.dropout(source.leaves.index_select(0, rows)))
        else:
            keys = source.leaf_keys.index_select(0, rows)
        logits = [
            feature.new_full((len(rows), 1), -math.inf),  # END
            operator_logits(feature, table, self.operator_score.bias),
            self.leaf_score(feature, keys).masked_fill(~source.leaf_mask[rows], -math.inf),
        ]
        return torch.cat(logits, -1).log_softmax(-1)

    def _leaf_vectors(self, source: _Source, rows: Tensor, symbols: Tensor) -> Tensor:
        index = rows * source.leaves.shape[1] + symbols - self.first_leaf
        return source.leaves.flatten(0, 1).index_select(0, index)

    def _left(self, seed: Tensor) -> Tensor:
        return self.left_goal(self.dropout(seed))

    def _right(self, sibling: Tensor, seed: Tensor) -> Tensor:
        return self.right_goal(self.dropout(torch.cat([sibling, seed], -1)))

    def _seeds(self, feature: Tensor, operators: Tensor) -> tuple[Tensor, ...]:
        joined = torch.cat([feature, self.operator_embedding(operators - 1)], -1)
        return self.seeds(self.dropout(joined)).chunk(2, -1)

    def _merged(self, operators: Tensor, left: Tensor, right: Tensor) -> Tensor:
        joined = torch.cat([self.operator_embedding(operators - 1), left, right], -1)
        return self.merge(self.dropout(joined))
