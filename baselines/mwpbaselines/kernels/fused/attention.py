"""Additive attention that never forms its [R, n, h] tensors, and skips padding."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import ONE, ZERO, arrays, tanh


class ChainedAttention:
    """The compiled form of `additive_attention`.

    Each call hands the keys, values and vector on to the next. Their gradients come back along
    that chain, so all the calls add to one set, where each would otherwise fill a set of its own.
    """

    def __init__(self, keys: Tensor, values: Tensor, vector: Tensor, mask: Tensor) -> None:
        assert keys.shape[:2] == values.shape[:2] == mask.shape  # the loops check no index
        self._shared, self._mask = [keys, values, vector], mask

    def __call__(self, queries: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        assert len(rows) == len(queries) and (rows < len(self._mask)).all()
        contexts, weights, *shared = _Link.apply(queries, *self._shared, rows, self._mask)
        if torch.is_grad_enabled():
            self._shared = shared
        return contexts, weights


class _Link(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> tuple[Tensor, ...]:
        queries, keys, values, vector, _, _ = inputs
        contexts = queries.new_zeros(len(queries), values.shape[2])
        weights = queries.new_zeros(len(queries), values.shape[1])
        _attend(arrays(*inputs), *arrays(contexts, weights))
        ctx.save_for_backward(*inputs, weights)
        return contexts, weights, keys, values, vector

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        *inputs, weights = ctx.saved_tensors
        gradients = inputs[0].new_zeros(inputs[0].shape), *(x.contiguous() for x in grads[2:])
        _attend_backwards(arrays(*inputs), arrays(weights, *grads[:2]), arrays(*gradients))
        return *gradients, None, None


@vector_kernel
def _attend(inputs: tuple[Array, ...], contexts: Array, weights: Array) -> None:
    """Fill `contexts` and `weights`. A row of the latter holds scores until it is normalised."""
    queries, keys, values, vector, rows, mask = inputs
    for row in range(len(rows)):
        problem, query, context, scores = rows[row], queries[row], contexts[row], weights[row]
        real, highest, total = mask[problem], -math.inf, ZERO
        for token in range(len(real)):
            if real[token]:
                key, score = keys[problem, token], ZERO
                for at in range(len(query)):
                    score += vector[at] * tanh(key[at] + query[at])
                scores[token], highest = score, max(highest, float(score))
        for token in range(len(real)):
            if real[token]:
                scores[token] = math.exp(scores[token] - highest)
                total += scores[token]
        for token in range(len(real)):
            if real[token]:
                value, weight = values[problem, token], scores[token] / total
                scores[token] = weight
                for at in range(len(context)):
                    context[at] += weight * value[at]


@vector_kernel
def _attend_backwards(
    inputs: tuple[Array, ...], grads: tuple[Array, ...], gradients: tuple[Array, ...]
) -> None:
    """Add to `gradients`, given the weights and the outputs' gradients. `d_x` is x's gradient."""
    queries, keys, values, vector, rows, mask = inputs
    weights, d_contexts, d_weights = grads
    d_queries, d_keys, d_values, d_vector = gradients
    for row in range(len(rows)):
        problem, query, d_query = rows[row], queries[row], d_queries[row]
        d_context, d_row, mean = d_contexts[row], d_weights[row].copy(), ZERO
        for token in range(mask.shape[1]):
            if mask[problem, token]:
                value, d_value = values[problem, token], d_values[problem, token]
                weight, product = weights[row, token], ZERO
                for at in range(len(value)):
                    product += d_context[at] * value[at]
                    d_value[at] += weight * d_context[at]
                d_row[token] += product
                mean += weight * d_row[token]
        for token in range(mask.shape[1]):
            if mask[problem, token]:
                key, d_key = keys[problem, token], d_keys[problem, token]
                d_score = weights[row, token] * (d_row[token] - mean)
                for at in range(len(query)):
                    squashed = tanh(key[at] + query[at])
                    d_sum = d_score * vector[at] * (ONE - squashed * squashed)
                    d_vector[at] += d_score * squashed
                    d_key[at] += d_sum
                    d_query[at] += d_sum
