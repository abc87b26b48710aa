"""Layers over graphs. A graph is [B, n, n], and row i says what node i receives."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.inputs import Array, Batch
from mwpbaselines.kernels.elementwise import Dropout
from mwpbench import Question


class Gcn(nn.Module):
    """A · Drop(ReLU(A X W1 + b1)) W2 + b2."""

    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float = 0) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, hidden)
        self.second = nn.Linear(hidden, outputs)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, graph: Tensor) -> Tensor:
        inner = self.dropout(self.first(torch.bmm(graph, x)).relu_())
        return self.second(torch.bmm(graph, inner))


class FeedForward(nn.Module):
    """X + W2 Drop(ReLU(W1 X))."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.Linear(width, width)
        self.second = nn.Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.dropout(self.first(x).relu_()))


def row_normalised(graph: Tensor) -> Tensor:
    """A row with no edges stays 0."""
    return graph / graph.sum(-1, keepdim=True).clamp(min=1e-6)


def self_loops(batch: Batch) -> Array:
    return np.eye(batch.real.shape[1], dtype=bool) & batch.real[:, None]


def number_ranks(question: Question) -> Sequence[int]:
    """For each token: 0 for a word, 1 for the smallest number, 2 for the next, and so on."""
    order = {value: rank for rank, value in enumerate(sorted(set(question.numbers)), start=1)}
    ranks = [0] * len(question.tokens)
    for position, value in zip(question.positions, question.numbers, strict=True):
        ranks[position] = order[value]
    return ranks
