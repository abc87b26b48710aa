"""Attention over a text's tokens, with a compiled path for additive attention."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from mwpbaselines.kernels import fused

# Attends from queries [R, ·] to the problems `rows`, giving contexts [R, h] and weights [R, n].
Attention: TypeAlias = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def attend(scores: Tensor, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Average values [R, n, h] by a softmax of scores [R, t, n]. Return contexts and weights."""
    weights = scores.masked_fill(~mask[:, None], -math.inf).softmax(-1)
    return torch.bmm(weights, values), weights


def additive_scores(queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
    """Score keys [R, m, h] for queries [R, h] as vector · tanh(query + key), giving [R, m]."""
    if not keys.is_cpu:
        return (queries[:, None] + keys).tanh_() @ vector
    # tanh(x) = 2 sigmoid(2x) - 1, which takes fewer passes over the large tensor.
    return torch.add(queries[:, None] * 2, keys, alpha=2).sigmoid_() @ (vector * 2) - vector.sum()


def additive_attention(keys: Tensor, values: Tensor, vector: Tensor, mask: Tensor) -> Attention:
    """Prepare to attend, any number of times, to keys and values [B, n, h]."""
    if fused.applies_to(values):
        from mwpbaselines.kernels.fused.attention import ChainedAttention

        return ChainedAttention(keys, values, vector, mask)

    def attention(queries: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        scores = additive_scores(queries, keys.index_select(0, rows), vector)
        context, weights = attend(scores[:, None], values.index_select(0, rows), mask[rows])
        return context[:, 0], weights[:, 0]

    return attention
