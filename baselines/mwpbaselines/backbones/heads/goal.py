"""The goal-driven tree decoder of GTS (Xie and Sun, 2019)."""

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.base import operator_logits
from mwpbaselines.backbones.heads.tree import TreeHead
from mwpbaselines.backbones.heads.tree_scoring import Source
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import AdditiveScore
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.trimming import over_tokens
from mwpbaselines.settings import ModelSettings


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
        keys = {"words": over_tokens(self.attention.project, memory.mask, memory.states)}
        if not self.training:  # in training, dropout makes them differ at each node
            keys["leaves"] = self.leaf_score.project(leaves)
        return Source(memory, self._left(memory.root), leaves, keys)

    def _operator_vectors(self, operators: Tensor) -> Tensor:
        return self.operator_embedding(operators)

    def _look(self, source: Source, rows: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        memory = source.memory
        context, weights = self.attention.attend(
            self.dropout(goal), source.keys["words"], memory.states, memory.mask, rows
        )
        return torch.cat([goal, context], -1), weights

    def _scores(self, source: Source, rows: Tensor, feature: Tensor, table: Tensor) -> Tensor:
        if "leaves" in source.keys:
            keys = source.keys["leaves"].index_select(0, rows)
        else:
            keys = self.leaf_score.project(self.dropout(source.leaves.index_select(0, rows)))
        numbers = source.memory.number_mask[rows]
        real = nn.functional.pad(numbers, (len(self.constants), 0), value=True)
        leaves = self.leaf_score(feature, keys).masked_fill(~real, -torch.inf)
        return torch.cat([operator_logits(feature, table, self.operator_score.bias), leaves], -1)
