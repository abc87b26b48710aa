"""The two modules through which a graph acts on a backbone."""

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.graph import FeedForward, Gcn, row_normalised
from mwpbaselines.backbones.interface import OperatorHook
from mwpbaselines.backbones.layers import Dropout

_EPSILON = 1e-6


class UnitNorm(nn.Module):
    """LayerNorm, but to length 1 rather than to variance 1, so that a branch starts small."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        width = x.shape[-1]
        weight = self.weight / width**0.5
        return nn.functional.layer_norm(x, [width], weight, self.bias, _EPSILON / width)


class Semantics(nn.Module):
    """The semantics-enhanced module: each word's state hears from the words related to it."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.convolve = Gcn(width, width, width, dropout)
        self.norm = UnitNorm(width)
        self.feed_forward = FeedForward(width, dropout)

    def forward(self, states: Tensor, word_edges: Tensor) -> Tensor:
        return self.feed_forward(states + self.norm(self.convolve(states, word_edges)))


class Reasoning(nn.Module):
    """The reasoning-enhanced module: a step's state reaches the operators by way of the words.

    With attention a, decoder state s, word states H, word edges A and operator edges D:

        U = [a ⊗ s; H]
        G = U + Norm(GCN(U, A))
        O' = O + Norm(ReLU(W7 [Norm(Drop(ReLU(W6 D G))); O]))

    U and G are n × 2h at every step, and neither is ever formed. The first half of U has rank one
    and the second is the same at each step; of Norm(GCN), only each row's length and the C sums
    over rows are needed, and both follow from the GCN's narrower inner layer.
    """

    def __init__(self, width: int, operator_width: int, dropout: float) -> None:
        super().__init__()
        self.convolve = Gcn(2 * width, width, 2 * width, dropout)
        self.word_norm = UnitNorm(2 * width)
        self.gather = nn.Linear(2 * width, width)
        self.dropout = Dropout(dropout)
        self.gathered_norm = UnitNorm(width)
        self.update = nn.Linear(width + operator_width, operator_width)
        self.update_norm = UnitNorm(operator_width)

    def hook(self, states: Tensor, word_edges: Tensor, operator_edges: Tensor) -> OperatorHook:
        """For a batch with `states` [B, n, h] and edges [B, n, n] and [B, C, n]."""
        linear, width = nn.functional.linear, states.shape[2]
        first, second = self.convolve.first, self.convolve.second
        from_step, from_words = first.weight.split(width, 1)
        resting = linear(torch.bmm(word_edges, states), from_words, first.bias)
        shares = row_normalised(operator_edges)
        pooled_states = torch.bmm(shares, states)
        # The second layer, with Norm's centring folded in.
        weight, bias = second.weight - second.weight.mean(0), second.bias - second.bias.mean()
        gram, cross = weight.T @ weight, 2 * bias @ weight

        def adjust(rows: Tensor, hidden: Tensor, attention: Tensor, table: Tensor) -> Tensor:
            edges, share = word_edges.index_select(0, rows), shares.index_select(0, rows)
            heard = torch.bmm(edges, attention[..., None])
            inner = torch.baddbmm(
                resting.index_select(0, rows), heard, linear(hidden, from_step)[:, None]
            )
            inner = torch.bmm(edges, self.convolve.dropout(inner.relu_()))

            squared_length = (linear(inner, gram, cross) * inner).sum(-1) + bias @ bias
            scaled = share * (squared_length.clamp(min=0) + _EPSILON).rsqrt()[:, None]
            normed = linear(torch.bmm(scaled, inner), weight) + scaled.sum(-1, keepdim=True) * bias
            norm = self.word_norm
            normed = normed * norm.weight + share.sum(-1, keepdim=True) * norm.bias

            attended = torch.bmm(share, attention[..., None]) * hidden[:, None]
            pooled = torch.cat([attended, pooled_states.index_select(0, rows)], -1) + normed
            gathered = self.gathered_norm(self.dropout(self.gather(pooled).relu_()))
            from_gathered, from_table = self.update.weight.split([width, table.shape[1]], 1)
            change = linear(gathered, from_gathered) + linear(table, from_table, self.update.bias)
            return table + self.update_norm(change.relu_())

        return adjust
