"""The orders in which a tree decoder visits nodes: one by one from a stack, or level by level."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.base import Head
from mwpbaselines.backbones.heads.tree_plan import plan_trees
from mwpbaselines.backbones.heads.tree_scoring import Source, TreeScorer
from mwpbaselines.backbones.interface import Forced, Memory, OperatorHook, State, Step
from mwpbaselines.inputs import Targets


@dataclass(frozen=True)
class TreeState(State):
    """R partial trees: the next goal, and a stack (D deep) of the operators that lack a child."""

    source: Source
    goal: Tensor  # [R, h]
    depth: Tensor  # [R]
    operators: Tensor  # [R, D]
    has_left: Tensor  # [R, D]
    held: Tensor  # [R, D, h] the right child's seed, replaced by the left subtree once that is done


class TreeHead(TreeScorer, Head[TreeState]):
    """Writes trees in pre-order with a TreeScorer's network, which has all the weights."""

    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        """Merge the gold subtrees bottom-up, make the goals top-down, then score them all."""
        source = self._source(memory)
        plan = plan_trees(targets, memory.states.device)
        symbols = targets.symbols.flatten()

        subtrees = self._leaf_vectors(source, plan.leaf_rows, symbols[plan.leaves])
        for merge in plan.merges:
            left, right = (subtrees.index_select(0, at) for at in (merge.left, merge.right))
            subtrees = torch.cat([subtrees, self._merged(symbols[merge.nodes], left, right)])

        goal = source.roots.index_select(0, plan.levels[0].rows)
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
        logits = self._logits(source, rows, (torch.cat(features), torch.cat(attentions)), hook)
        padded = logits.new_zeros(len(symbols), logits.shape[1]).index_copy(0, plan.nodes, logits)
        padded = padded.unflatten(0, targets.symbols.shape)
        return Forced(padded.log_softmax(-1), padded, targets.symbols, plan.mask)

    def start(self, memory: Memory, rows: Tensor) -> TreeState:
        source = self._source(memory)
        goal = source.roots.index_select(0, rows)
        done, depth = torch.zeros_like(rows, dtype=torch.bool), torch.zeros_like(rows)
        operators, held = rows.new_zeros(len(rows), 0), goal.new_zeros(len(rows), 0, goal.shape[1])
        return TreeState(rows, done, source, goal, depth, operators, operators.bool(), held)

    def step(self, state: TreeState, hook: OperatorHook | None = None) -> Step:
        feature, attention = self._look(state.source, state.rows, state.goal)
        logits = self._logits(state.source, state.rows, (feature, attention), hook)
        return Step(logits.log_softmax(-1), attention, state.goal, (feature,))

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

        # A leaf closes each operator that has its left child; the first without gets one.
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

    def _logits(
        self, source: Source, rows: Tensor, seen: tuple[Tensor, Tensor], hook: OperatorHook | None
    ) -> Tensor:
        """Score all symbols, [R, V]. `seen` is the feature and the attention that `_look` gave."""
        (feature, attention), table = seen, self.operator_table
        if hook:
            table = hook(rows, feature.chunk(2, -1)[0], attention, table)
        scores = self._scores(source, rows, self.dropout(feature), table)
        return nn.functional.pad(scores, (1, 0), value=-torch.inf)  # END is never written
