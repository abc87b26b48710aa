"""The first and last layers of a network that scores pairs of vectors."""

import torch
from torch import Tensor, nn

from mwpbaselines.kernels import fused


def summed_pairs(left: Tensor, right: Tensor, one: Tensor, other: Tensor) -> Tensor:
    """Compute elu(left[one] + right[other]), [P, h]."""
    if fused.applies_to(left):
        from mwpbaselines.kernels.fused.pairs import SummedPairs

        return SummedPairs.apply(left, right, one, other)
    return nn.functional.elu_(left.index_select(0, one).add_(right.index_select(0, other)))


def elu_scores(pairs: Tensor, layer: nn.Linear, vector: Tensor) -> Tensor:
    """Compute vector · elu(layer(pairs)), [P]."""
    if fused.applies_to(pairs):
        from mwpbaselines.kernels.fused.pairs import PairScores

        owners = torch.zeros(len(pairs), dtype=torch.long)  # the bias is every pair's query
        return PairScores.apply(False, pairs @ layer.weight.T, layer.bias[None], vector, owners)
    return nn.functional.elu_(layer(pairs)) @ vector


def tanh_scores(keys: Tensor, queries: Tensor, vector: Tensor, owners: Tensor) -> Tensor:
    """Compute vector · tanh(keys + queries[owners]), [P]."""
    if fused.applies_to(keys):
        from mwpbaselines.kernels.fused.pairs import PairScores

        return PairScores.apply(True, keys, queries, vector, owners)
    return torch.tanh(keys + queries.index_select(0, owners)) @ vector
