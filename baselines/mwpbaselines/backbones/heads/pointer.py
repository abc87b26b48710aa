"""The tree decoder of HMS (Lin et al., 2021): hierarchical attention and a pointer-generator."""

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.tree import TreeHead
from mwpbaselines.backbones.heads.tree_scoring import Source
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import LeakyScore, softmax_within
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.attention import attend
from mwpbaselines.settings.neural import ModelSettings


class PointerHead(TreeHead):
    """Attends to clauses and their words; generates operators and constants, or copies a number.

    `memory.extras` must hold `clauses` [B, M, h], and `members` [B, M, n]: each clause's tokens.
    """

    def __init__(self, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(symbols, settings, operator_width=settings.hidden)
        e, h = settings.embedding, settings.hidden
        self.operators = len(symbols.operators)
        self.embedding = nn.Parameter(torch.randn(self.operators + len(symbols.constants), e))
        self.widen = nn.Linear(e, h)
        self.clause_attention = LeakyScore(h, h, h)
        self.word_attention = LeakyScore(h, h, h)
        self.generator = LeakyScore(2 * h, h, h)
        self.pointer = LeakyScore(2 * h, h, h)
        self.switch = nn.Linear(2 * h, 1)

    @property
    def operator_table(self) -> Tensor:
        return self.widen(self.embedding[: self.operators])

    def _source(self, memory: Memory) -> Source:
        constants, numbers = self.widen(self.embedding[self.operators :]), memory.numbers
        keys = {
            "clauses": self.clause_attention.project(memory.extras["clauses"]),
            "words": self.word_attention.project(memory.states),
            "constants": self.generator.project(constants),
            "numbers": self.pointer.project(self.dropout(numbers)),
        }
        leaves = torch.cat([constants.expand(len(numbers), -1, -1), numbers], 1)
        return Source(memory, memory.root, leaves, keys)

    def _operator_vectors(self, operators: Tensor) -> Tensor:
        return self.operator_table.index_select(0, operators)

    def _look(self, source: Source, rows: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        memory, query = source.memory, self.dropout(goal)
        members = memory.extras["members"][rows]
        scores = self.clause_attention(query, source.keys["clauses"].index_select(0, rows))
        clauses = memory.extras["clauses"].index_select(0, rows)
        context, by_clause = attend(scores[:, None], clauses, members.any(-1))
        scores = self.word_attention(query, source.keys["words"].index_select(0, rows))
        by_word = torch.bmm(by_clause, softmax_within(scores[:, None], members))
        context = torch.baddbmm(context, by_word, memory.states.index_select(0, rows))
        return torch.cat([goal, context[:, 0]], -1), by_word[:, 0]

    def _scores(self, source: Source, rows: Tensor, feature: Tensor, table: Tensor) -> Tensor:
        """Mix the generator's and the pointer's log-probabilities by a learned switch."""
        operators, constants = self.generator.project(table), source.keys["constants"]
        keys = torch.cat([operators, constants.expand(*operators.shape[:-2], -1, -1)], -2)
        generated = self.generator(feature, keys).log_softmax(-1)
        absent = ~source.memory.number_mask[rows]
        pointed = self.pointer(feature, source.keys["numbers"].index_select(0, rows))
        pointed = pointed.masked_fill(absent, torch.finfo(pointed.dtype).min).log_softmax(-1)
        switch = self.switch(feature)
        generated = generated + nn.functional.logsigmoid(switch)
        pointed = pointed + nn.functional.logsigmoid(-switch)
        return torch.cat([generated, pointed.masked_fill(absent, -torch.inf)], -1)
