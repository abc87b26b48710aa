"""The elementwise layers of networks that score pairs of vectors. `d_x` is the gradient of x."""

from typing import Any

from torch import Tensor
from torch.autograd import Function

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import ONE, ZERO, arrays, elu, tanh


class SummedPairs(Function):
    """Computes elu(left[one] + right[other]), [P, h]."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, one: Tensor, other: Tensor) -> Tensor:
        assert len(one) == len(other) and (one < len(left)).all() and (other < len(right)).all()
        sums = left.new_empty(len(one), left.shape[1])
        _sum(arrays(left, right, one, other, sums))
        ctx.save_for_backward(left, right, one, other, sums)
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        left, right, *rest = ctx.saved_tensors
        gradients = left.new_zeros(left.shape), right.new_zeros(right.shape)
        _sum_backwards(arrays(*gradients, *rest, grad))
        return *gradients, None, None


@vector_kernel
def _sum(buffers: tuple[Array, ...]) -> None:
    lefts, rights, one, other, sums = buffers
    for pair in range(len(one)):
        left, right, total = lefts[one[pair]], rights[other[pair]], sums[pair]
        for at in range(len(total)):
            total[at] = elu(left[at] + right[at])


@vector_kernel
def _sum_backwards(buffers: tuple[Array, ...]) -> None:
    d_lefts, d_rights, one, other, sums, grads = buffers
    for pair in range(len(one)):
        d_left, d_right = d_lefts[one[pair]], d_rights[other[pair]]
        total, grad = sums[pair], grads[pair]
        for at in range(len(total)):
            passed = grad[at] * (min(total[at], ZERO) + ONE)
            d_left[at] += passed
            d_right[at] += passed


class PairScores(Function):
    """Computes vector · f(keys + queries[owners]), [P]. f is tanh if `squashed`, or else elu."""

    @staticmethod
    def forward(ctx: Any, squashed: bool, *inputs: Tensor) -> Tensor:
        keys, queries, _, owners = inputs
        assert len(owners) == len(keys) and (owners < len(queries)).all()
        scores = keys.new_empty(len(keys))
        _score(arrays(*inputs, scores), squashed)
        ctx.save_for_backward(*inputs)
        ctx.squashed = squashed
        return scores

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        keys, queries, vector, _ = inputs = ctx.saved_tensors
        gradients = keys.new_empty(keys.shape), *(x.new_zeros(x.shape) for x in (queries, vector))
        _score_backwards(arrays(*inputs, grad), arrays(*gradients), ctx.squashed)
        return None, *gradients, None


@vector_kernel
def _score(buffers: tuple[Array, ...], squashed: bool) -> None:
    keys, queries, vector, owners, scores = buffers
    for pair in range(len(keys)):
        key, query, score = keys[pair], queries[owners[pair]], ZERO
        if squashed:
            for at in range(len(key)):
                score += vector[at] * tanh(key[at] + query[at])
        else:
            for at in range(len(key)):
                score += vector[at] * elu(key[at] + query[at])
        scores[pair] = score


@vector_kernel
def _score_backwards(
    buffers: tuple[Array, ...], gradients: tuple[Array, ...], squashed: bool
) -> None:
    keys, queries, vector, owners, grad = buffers
    d_keys, d_queries, d_vector = gradients
    for pair in range(len(keys)):
        key, query, d_score = keys[pair], queries[owners[pair]], grad[pair]
        d_key, d_query = d_keys[pair], d_queries[owners[pair]]
        if squashed:
            for at in range(len(key)):
                value = tanh(key[at] + query[at])
                d_vector[at] += d_score * value
                d_key[at] = d_score * vector[at] * (ONE - value * value)
        else:
            for at in range(len(key)):
                value = elu(key[at] + query[at])
                d_vector[at] += d_score * value
                d_key[at] = d_score * vector[at] * (min(value, ZERO) + ONE)
        for at in range(len(key)):
            d_query[at] += d_key[at]
