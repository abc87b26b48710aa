"""Additive attention that never forms its [R, n, h] tensors, and skips padding."""

import math
from typing import Any

from torch import Tensor
from torch.autograd import Function

from mwpbaselines.inputs import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.elements import ONE, ZERO, arrays, tanh


class AdditiveAttention(Function):
    """Projected queries [R, h] over the keys and values [B, n, h] of the problems `rows`.

    It gives contexts [R, h] and weights [R, n].
    """

    @staticmethod
    def forward(ctx: Any, *given: Tensor) -> tuple[Tensor, Tensor]:
        """Given the queries, keys, values, scoring vector, rows and mask."""
        queries, keys, values, _, rows, mask = given
        assert keys.shape[:2] == values.shape[:2] == mask.shape  # the loops check no index
        assert len(rows) == len(queries) and (rows < len(mask)).all()
        contexts = queries.new_zeros(len(queries), values.shape[2])
        weights = queries.new_zeros(len(queries), values.shape[1])
        _attend(arrays(*given), *arrays(contexts, weights))
        ctx.save_for_backward(*given, weights)
        return contexts, weights

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        *given, weights = ctx.saved_tensors
        gradients = [tensor.new_zeros(tensor.shape) for tensor in given[:4]]
        _attend_backwards(arrays(*given), arrays(weights, *outer), arrays(*gradients))
        return *gradients, None, None


@vector_kernel
def _attend(given: tuple[Array, ...], contexts: Array, weights: Array) -> None:
    queries, keys, values, vector, rows, mask = given
    for row in range(len(rows)):
        problem, query, context, own = rows[row], queries[row], contexts[row], weights[row]
        real, highest, total = mask[problem], -math.inf, ZERO
        for token in range(len(real)):
            if real[token]:
                key, score = keys[problem, token], ZERO
                for at in range(len(query)):
                    score += vector[at] * tanh(key[at] + query[at])
                own[token], highest = score, max(highest, float(score))
        for token in range(len(real)):
            if real[token]:
                own[token] = math.exp(own[token] - highest)
                total += own[token]
        for token in range(len(real)):
            if real[token]:
                value, weight = values[problem, token], own[token] / total
                own[token] = weight
                for at in range(len(context)):
                    context[at] += weight * value[at]


@vector_kernel
def _attend_backwards(
    given: tuple[Array, ...], outer: tuple[Array, ...], gradients: tuple[Array, ...]
) -> None:
    queries, keys, values, vector, rows, mask = given
    weights, of_contexts, of_weights = outer
    of_queries, of_keys, of_values, of_vector = gradients
    for row in range(len(rows)):
        problem, query, of_query = rows[row], queries[row], of_queries[row]
        of_context, of_own, mean = of_contexts[row], of_weights[row].copy(), ZERO
        for token in range(mask.shape[1]):
            if mask[problem, token]:
                value, of_value = values[problem, token], of_values[problem, token]
                weight, product = weights[row, token], ZERO
                for at in range(len(value)):
                    product += of_context[at] * value[at]
                    of_value[at] += weight * of_context[at]
                of_own[token] += product
                mean += weight * of_own[token]
        for token in range(mask.shape[1]):
            if mask[problem, token]:
                key, of_key = keys[problem, token], of_keys[problem, token]
                of_score = weights[row, token] * (of_own[token] - mean)
                for at in range(len(query)):
                    squashed = tanh(key[at] + query[at])
                    of_sum = of_score * vector[at] * (ONE - squashed * squashed)
                    of_vector[at] += of_score * squashed
                    of_key[at] += of_sum
                    of_query[at] += of_sum
