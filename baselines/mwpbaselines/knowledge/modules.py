"""LeAp's two modules, through which a graph acts on a backbone's encoder and decoder."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function

from mwpbaselines.backbones import Memory, OperatorHook
from mwpbaselines.backbones.graph import FeedForward, Gcn, row_normalised
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.kernels.trimming import Cut, in_groups, over_tokens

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
    """The semantics-enhanced module: mixes each word's state with those of its related words."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.convolve = Gcn(width, width, width, dropout)
        self.norm = UnitNorm(width)
        self.feed_forward = FeedForward(width, dropout)

    def forward(self, states: Tensor, word_edges: Tensor) -> Tensor:
        return self.feed_forward(states + self.norm(self.convolve(states, word_edges)))


class _Quadratic(Function):
    """Computes xᵀ G x for each x. G is symmetric, so the forward product is also the gradient."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, gram: Tensor) -> Tensor:
        product = x @ gram
        ctx.save_for_backward(x, product)
        return torch.linalg.vecdot(product, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, product = ctx.saved_tensors
        weighted = (x * grad[..., None]).flatten(0, -2)
        return product * (2 * grad[..., None]), weighted.T @ x.flatten(0, -2)


class Reasoning(nn.Module):
    """The reasoning-enhanced module: updates the operators' vectors from the attended words.

    With attention a, decoder state s, word states H, word edges A and operator edges D:

        U = [a ⊗ s; H]
        G = U + Norm(GCN(U, A))
        O' = O + Norm(ReLU(W7 [Norm(Drop(ReLU(W6 D G))); O]))

    U and G are n × 2h at every step, and neither is ever formed. The first half of U has rank one
    and the second is the same at each step; of Norm(GCN), only each row's length and the C sums
    over rows are needed, and both follow from the GCN's narrower inner layer. W6 is
    applied to each term of D G apart, so that it meets H once a problem and s once a step.
    """

    def __init__(self, width: int, operator_width: int, dropout: float, normalise: bool) -> None:
        super().__init__()
        self._normalise = normalise  # whether each row of D is scaled to sum to 1
        self.convolve = Gcn(2 * width, width, 2 * width, dropout)
        self.word_norm = UnitNorm(2 * width)
        self.gather = nn.Linear(2 * width, width)
        self.dropout = Dropout(dropout)
        self.gathered_norm = UnitNorm(width)
        self.update = nn.Linear(width + operator_width, operator_width)
        self.update_norm = UnitNorm(operator_width)

    def hook(self, memory: Memory, word_edges: Tensor, operator_edges: Tensor) -> OperatorHook:
        """Make the OperatorHook for a batch with edges [B, n, n] and [B, C, n]."""
        linear, states, width = nn.functional.linear, memory.states, memory.states.shape[2]
        first, second = self.convolve.first, self.convolve.second
        from_step, from_words = first.weight.split(width, 1)
        word_part = over_tokens(
            lambda x, edges: linear(torch.bmm(edges, x), from_words, first.bias),
            memory.mask,
            states,
            word_edges,
        )
        shares = row_normalised(operator_edges) if self._normalise else operator_edges
        # The second layer, with Norm's centring folded in.
        weight, bias = second.weight - second.weight.mean(0), second.bias - second.bias.mean()
        gram, cross = weight.T @ weight, 2 * bias @ weight
        gather, norm = self.gather, self.word_norm
        gather_inner = (gather.weight * norm.weight) @ torch.cat([weight, bias[:, None]], 1)
        gather_step, gather_words = gather.weight.split(width, 1)
        unchanging = linear(torch.bmm(shares, states), gather_words, gather.bias)
        unchanging = unchanging + shares.sum(-1, keepdim=True) * (gather.weight @ norm.bias)

        def adjust(rows: Tensor, hidden: Tensor, attention: Tensor, table: Tensor) -> Tensor:
            share, step_part = shares.index_select(0, rows), linear(hidden, from_step)

            def over_words(cut: Cut) -> Tensor:
                """Sum the inner layer and a 1 over words, scaled as by Norm: [·, C, h + 1]."""
                edges = cut(word_edges, 1, 2, by=rows)
                received = torch.bmm(edges, cut(attention, 1)[..., None])
                inner = cut(word_part, 1, by=rows).baddbmm_(received, cut(step_part)[:, None])
                inner = torch.bmm(edges, self.convolve.dropout(inner.relu_()))
                squared = _Quadratic.apply(inner, gram) + inner @ cross + bias @ bias
                scale = (squared.clamp(min=0) + _EPSILON).rsqrt()[:, None]
                scaled = cut(share, 2) * scale
                return torch.cat([torch.bmm(scaled, inner), scaled.sum(-1, keepdim=True)], -1)

            gathered = linear(in_groups(over_words, memory.mask[rows]), gather_inner)
            attended = torch.bmm(share, attention[..., None]) * linear(hidden, gather_step)[:, None]
            gathered = gathered + attended + unchanging.index_select(0, rows)
            gathered = self.gathered_norm(self.dropout(gathered.relu_()))
            from_gathered, from_table = self.update.weight.split([width, table.shape[1]], 1)
            change = linear(gathered, from_gathered) + linear(table, from_table, self.update.bias)
            return table + self.update_norm(change.relu_())

        return adjust
