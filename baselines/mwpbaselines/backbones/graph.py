"""Layers over graphs. A graph is an adjacency matrix [B, n, n]; row i is what node i receives."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.inputs import Array, Batch
from mwpbaselines.kernels.elementwise import Dropout
from mwpbench import Question


class Gcn(nn.Module):
    """A two-layer graph convolution: A · Dropout(ReLU(A X W1 + b1)) W2 + b2."""

    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float = 0) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, hidden)
        self.second = nn.Linear(hidden, outputs)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, graph: Tensor) -> Tensor:
        inner = self.dropout(self.first(torch.bmm(graph, x)).relu_())
        return self.second(torch.bmm(graph, inner))


class FeedForward(nn.Module):
    """A residual feed-forward layer: X + W2 Dropout(ReLU(W1 X))."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.Linear(width, width)
        self.second = nn.Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.dropout(self.first(x).relu_()))


def row_normalised(graph: Tensor) -> Tensor:
    """Normalise each row of an adjacency matrix to sum to 1; empty rows stay 0."""
    return graph / graph.sum(-1, keepdim=True).clamp(min=1e-6)


def self_loops(batch: Batch) -> Array:
    """Make the graph [B, n, n] that joins each real token to itself."""
    return np.eye(batch.real.shape[1], dtype=bool) & batch.real[:, None]


def number_ranks(question: Question) -> Sequence[int]:
    """Rank the numbers by value. Per token: 0 for a word, 1 for the smallest number, and so on."""
    order = {value: rank for rank, value in enumerate(sorted(set(question.numbers)), start=1)}
    ranks = [0] * len(question.tokens)
    for position, value in zip(question.positions, question.numbers, strict=True):
        ranks[position] = order[value]
    return ranks
