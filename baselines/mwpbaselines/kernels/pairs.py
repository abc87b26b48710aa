"""The first and last layers of a network that scores pairs of vectors."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mwpbaselines.kernels import fused


def summed_pairs(left: Tensor, right: Tensor, one: Tensor, other: Tensor) -> Tensor:
    """Compute elu(left[one] + right[other]), [P, h]."""
    if fused.applies_to(left):
        from mwpbaselines.kernels.fused.pairs import SummedPairs

        return SummedPairs.apply(left, right, one, other)
    return nn.functional.elu_(left.index_select(0, one).add_(right.index_select(0, other)))


def pair_scores(
    keys: Tensor, queries: Tensor, vector: Tensor, owners: Tensor, f: Callable[[Tensor], Tensor]
) -> Tensor:
    """Compute vector · f(keys + queries[owners]), [P], where f is `torch.tanh` or else ELU."""
    if fused.applies_to(keys):
        from mwpbaselines.kernels.fused.pairs import PairScores

        return PairScores.apply(f is torch.tanh, keys, queries, vector, owners)
    return f(keys + queries.index_select(0, owners)) @ vector
