"""The goal-driven tree decoder of GTS (Xie and Sun, 2019)."""

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.base import operator_logits
from mwpbaselines.backbones.heads.tree import TreeHead
from mwpbaselines.backbones.heads.tree_scoring import Source
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import AdditiveScore
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels import fused
from mwpbaselines.kernels.trimming import over_tokens
from mwpbaselines.settings.neural import ModelSettings


class GoalHead(TreeHead):
    """A tree decoder that scores operators by a linear layer, and leaves by additive attention."""

    def __init__(self, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(symbols, settings, operator_width=settings.embedding)
        e, h = settings.embedding, settings.hidden
        self.constants = nn.Parameter(torch.randn(len(symbols.constants), h))
        self.operator_embedding = nn.Embedding(len(symbols.operators), e)
        self.attention = AdditiveScore(h, h, h)
        self.operator_score = nn.Linear(2 * h, len(symbols.operators))
        self.leaf_score = AdditiveScore(2 * h, h, h)

    @property
    def operator_table(self) -> Tensor:
        return self.operator_score.weight

    def _source(self, memory: Memory) -> Source:
        leaves = torch.cat([self.constants.expand(len(memory.states), -1, -1), memory.numbers], 1)
        words = over_tokens(self.attention.project, memory.mask, memory.states)
        attention = self.attention.over(words, memory.states, memory.mask)
        # In training, dropout makes the leaves' keys differ at each node.
        keys = {} if self.training else {"leaves": self.leaf_score.project(leaves)}
        return Source(memory, self._left(memory.root), leaves, keys, attention)

    def _operator_vectors(self, operators: Tensor) -> Tensor:
        return self.operator_embedding(operators)

    def _look(self, source: Source, rows: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        assert source.attention
        context, weights = source.attention(self.dropout(goal), rows)
        return torch.cat([goal, context], -1), weights

    def _scores(self, source: Source, rows: Tensor, feature: Tensor, table: Tensor) -> Tensor:
        numbers = source.memory.number_mask[rows]
        real = nn.functional.pad(numbers, (len(self.constants), 0), value=True)
        leaves = self._leaf_scores(source, rows, feature, real)
        return torch.cat([operator_logits(feature, table, self.operator_score.bias), leaves], -1)

    def _leaf_scores(self, source: Source, rows: Tensor, feature: Tensor, real: Tensor) -> Tensor:
        """Score each node's leaves, [R, constants + K], with -inf for those that are not `real`."""
        if "leaves" in source.keys:
            keys = source.keys["leaves"].index_select(0, rows)
        elif not fused.applies_to(source.leaves):
            keys = self.leaf_score.project(self.dropout(source.leaves.index_select(0, rows)))
        else:  # the loops skip padding
            nodes, leaves = real.nonzero().unbind(1)
            vectors = self._leaf_vectors(source, rows[nodes], leaves + self.first_leaf)
            keys = self.leaf_score.project(self.dropout(vectors))
            scores = self.leaf_score.of_pairs(feature, keys, nodes)
            return scores.new_full(real.shape, -torch.inf).index_put((nodes, leaves), scores)
        return self.leaf_score(feature, keys).masked_fill(~real, -torch.inf)
