"""Dropout and the gated unit, each as one pass over its tensor. `d_x` is the gradient of x."""

from typing import Any

import numpy as np
from torch import Tensor
from torch.autograd import Function

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import subroutine, vector_kernel
from mwpbaselines.kernels.fused.scalars import ONE, ZERO, arrays, sigmoid, tanh


class Dropped(Function):
    """Zeroes a share of a tensor, and scales the rest. `key` decides which, so no mask is kept."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, key: int, rate: float, scale: float) -> Tensor:
        ctx.options = np.uint64(key), np.uint32(rate * 2**32), np.float32(scale)
        return Dropped.backward(ctx, x)[0]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        result = grad.new_empty(grad.shape)
        _drop(*(x.ravel() for x in arrays(grad, result)), *ctx.options)
        return result, None, None, None


@subroutine
def _mixed(x: Any) -> Any:
    """Hash 32 bits by shifting and multiplying, with the constants of MurmurHash3's finaliser."""
    x = np.uint32((x ^ (x >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    return np.uint32((x ^ (x >> np.uint32(13))) * np.uint32(0xC2B2AE35))


@vector_kernel
def _drop(x: Array, result: Array, key: Any, threshold: Any, scale: Any) -> None:
    offset, stride = np.uint32(key), np.uint32((key >> np.uint64(32)) | np.uint64(1))
    for at in range(len(x)):
        kept = _mixed(np.uint32(offset + stride * np.uint32(at))) >= threshold
        result[at] = x[at] * (scale if kept else ZERO)


class Gated(Function):
    """Computes tanh(x[:, :h]) * sigmoid(x[:, h:]) for x [R, 2h]."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        result = x.new_empty(len(x), x.shape[1] // 2)
        _gate(*arrays(x, result))
        ctx.save_for_backward(x)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (x,) = ctx.saved_tensors
        d_x = x.new_empty(x.shape)
        _gate_backwards(*arrays(x, grad, d_x))
        return d_x


@vector_kernel
def _gate(x: Array, results: Array) -> None:
    h = results.shape[1]
    for row in range(len(x)):
        value, gate, result = x[row, :h], x[row, h:], results[row]
        for at in range(h):
            result[at] = tanh(value[at]) * sigmoid(gate[at])


@vector_kernel
def _gate_backwards(x: Array, grads: Array, d_x: Array) -> None:
    h = grads.shape[1]
    for row in range(len(x)):
        value, gate, grad = x[row, :h], x[row, h:], grads[row]
        d_value, d_gate = d_x[row, :h], d_x[row, h:]
        for at in range(h):
            squashed, opened = tanh(value[at]), sigmoid(gate[at])
            d_value[at] = grad[at] * opened * (ONE - squashed * squashed)
            d_gate[at] = grad[at] * opened * (ONE - opened) * squashed
