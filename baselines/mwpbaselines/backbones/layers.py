"""Small layers that several backbones use."""

import math
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from mwpbaselines.kernels.attention import Attention, additive_attention, additive_scores
from mwpbaselines.kernels.elementwise import gated
from mwpbaselines.kernels.pairs import tanh_scores
from mwpbaselines.kernels.recurrence import BiRecurrent
from mwpbaselines.settings.neural import ModelSettings

RnnT = TypeVar("RnnT", nn.GRU, nn.LSTM)


class Gate(nn.Module):
    """A gated layer: tanh(W x) * sigmoid(W' x)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * outputs)

    def forward(self, x: Tensor) -> Tensor:
        return gated(self.linear(x))


class _PairScore(nn.Module):
    """An attention score v · f(W [query; key]). W is split, so that a key is projected once."""

    def __init__(self, queries: int, keys: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(queries, hidden)
        self.key = nn.Linear(keys, hidden, bias=False)
        self.vector = nn.Linear(hidden, 1, bias=False)
        bound = 1 / math.sqrt(queries + keys)  # as if W were a single layer
        for parameter in (*self.query.parameters(), self.key.weight):
            nn.init.uniform_(parameter, -bound, bound)

    def project(self, keys: Tensor) -> Tensor:
        return self.key(keys)


class LeakyScore(_PairScore):
    """The attention score v · LeakyReLU(W [query; key])."""

    def forward(self, query: Tensor, projected: Tensor) -> Tensor:
        """Score keys […, m, hidden] from `project` for queries […, ·], giving […, m]."""
        joined = projected + self.query(query)[..., None, :]
        return nn.functional.leaky_relu_(joined) @ self.vector.weight[0]


class AdditiveScore(_PairScore):
    """The additive attention score v · tanh(W [query; key])."""

    def forward(self, query: Tensor, projected: Tensor) -> Tensor:
        """Score keys [R, m, hidden] from `project` for queries [R, ·], giving [R, m]."""
        return additive_scores(self.query(query), projected, self.vector.weight[0])

    def of_pairs(self, query: Tensor, projected: Tensor, owners: Tensor) -> Tensor:
        """Score keys [P, hidden] from `project`, each for the query [R, ·] that `owners` names."""
        return tanh_scores(projected, self.query(query), self.vector.weight[0], owners)

    def over(self, projected: Tensor, values: Tensor, mask: Tensor) -> Attention:
        """Prepare to attend to a batch's keys from `project` and its values, each [B, n, h]."""
        attention = additive_attention(projected, values, self.vector.weight[0], mask)
        return lambda query, rows: attention(self.query(query), rows)

    def attend(
        self, query: Tensor, projected: Tensor, values: Tensor, mask: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Attend once, from queries [R, ·] to the problems `rows`. Return contexts and weights."""
        return self.over(projected, values, mask)(query, rows)


def softmax_within(scores: Tensor, members: Tensor) -> Tensor:
    """Take a softmax over the `members` of the last axis. With no members, the weights are 0."""
    return torch.where(members, scores, torch.finfo(scores.dtype).min).softmax(-1) * members


def stacked(cell: type[RnnT], inputs: int, settings: ModelSettings, **options: Any) -> RnnT:
    """Make a GRU or LSTM with the settings' size, layers and dropout between layers."""
    options |= {"dropout": settings.dropout if settings.layers > 1 else 0, "batch_first": True}
    return cell(inputs, settings.hidden, settings.layers, **options)


def recurrent_encoder(
    cell: type[RnnT], settings: ModelSettings, extra_inputs: int = 0, *, joined: bool = False
) -> BiRecurrent:
    """Make a bidirectional encoder of word vectors, each with `extra_inputs` more features."""
    rnn = stacked(cell, settings.embedding + extra_inputs, settings, bidirectional=True)
    return BiRecurrent(rnn, settings.dropout, joined=joined, fp16=settings.fp16)
