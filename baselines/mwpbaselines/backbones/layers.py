"""Small layers that several backbones use."""

import math

import torch
from torch import Tensor, nn

from mwpbaselines.backbones import fused

_LEVELS = 2**16


def tanh(x: Tensor) -> Tensor:
    """On a CPU, going through the sigmoid is several times as fast as `torch.tanh`."""
    return torch.sigmoid(x * 2) * 2 - 1 if x.is_cpu else torch.tanh(x)


class Dropout(nn.Module):
    """`nn.Dropout`, but on a CPU one 64-bit draw decides four elements rather than one."""

    def __init__(self, rate: float, *, rescale: bool = True) -> None:
        super().__init__()
        self.rate = rate
        self.rescale = rescale

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if not x.is_cpu:
            x = nn.functional.dropout(x, self.rate)
            return x if self.rescale else x * (1 - self.rate)
        dropped = round(self.rate * _LEVELS)
        bits = torch.empty(math.ceil(x.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape).to(x.dtype)
        # Clamping whole numbers to [0, 1] compares them without a slow boolean tensor.
        keep = draws.add_(_LEVELS // 2 + 1 - dropped).clamp_(0, 1)
        return x * (keep.mul_(_LEVELS / (_LEVELS - dropped)) if self.rescale else keep)


class Gate(nn.Module):
    """tanh(W x) * sigmoid(W' x)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * outputs)

    def forward(self, x: Tensor) -> Tensor:
        value, gate = self.linear(x).chunk(2, -1)
        return tanh(value) * torch.sigmoid(gate)


class _PairScore(nn.Module):
    """v · f(W [query; key]), with W split so that a key is projected once for all queries."""

    def __init__(self, queries: int, keys: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(queries, hidden)
        self.key = nn.Linear(keys, hidden, bias=False)
        self.vector = nn.Linear(hidden, 1, bias=False)
        bound = 1 / math.sqrt(queries + keys)  # as for the one layer that these two stand for
        for parameter in (*self.query.parameters(), self.key.weight):
            nn.init.uniform_(parameter, -bound, bound)

    def project(self, keys: Tensor) -> Tensor:
        return self.key(keys)


class LeakyScore(_PairScore):
    """f is LeakyReLU."""

    def forward(self, query: Tensor, projected: Tensor) -> Tensor:
        """[…, queries] and […, m, hidden] from `project`, to […, m]."""
        joined = projected + self.query(query)[..., None, :]
        return nn.functional.leaky_relu_(joined) @ self.vector.weight[0]


class AdditiveScore(_PairScore):
    """f is tanh."""

    def forward(self, query: Tensor, projected: Tensor) -> Tensor:
        """[R, queries] and [R, m, hidden] from `project`, to [R, m]."""
        # tanh(x) = 2 sigmoid(2x) - 1, in as few passes over the large tensor as can be.
        squashed = torch.add(self.query(query)[:, None] * 2, projected, alpha=2).sigmoid_()
        vector = self.vector.weight[0]
        return squashed @ (vector * 2) - vector.sum()

    def attend(
        self, query: Tensor, projected: Tensor, values: Tensor, mask: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Queries [R, ·] over their problems' values [B, n, h]: contexts [R, h], weights [R, n]."""
        if fused.suits(values):
            from mwpbaselines.backbones.fused.attention import AdditiveAttention

            vector = self.vector.weight[0]
            return AdditiveAttention.apply(self.query(query), projected, values, vector, rows, mask)
        scores = self(query, projected.index_select(0, rows))
        context, weights = attend(scores[:, None], values.index_select(0, rows), mask[rows])
        return context[:, 0], weights[:, 0]


def attend(scores: Tensor, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Scores [R, t, n] over values [R, n, h], to contexts [R, t, h] and weights [R, t, n]."""
    weights = scores.masked_fill(~mask[:, None], -math.inf).softmax(-1)
    return torch.bmm(weights, values), weights


def softmax_within(scores: Tensor, members: Tensor) -> Tensor:
    """A softmax over the `members` of the last axis. Where there are none, the weights are 0."""
    return torch.where(members, scores, torch.finfo(scores.dtype).min).softmax(-1) * members
