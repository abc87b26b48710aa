"""A GRU layer whose gates are compiled loops. `d_x` is the gradient of x."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import ONE, arrays, sigmoid, tanh


class FusedGruScan(Function):
    """Computes what `scan.GruScan` does, with one matrix product and one loop per step."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> tuple[Tensor]:
        shape = 2, inputs.shape[1], weight.shape[2]
        states, previous, gated = (inputs.new_empty(shape) for _ in range(3))
        gates = inputs.new_empty(inputs.shape)
        buffers = arrays(inputs, bias, states, previous, gated, gates)
        transposed = weight.transpose(1, 2).contiguous()
        previous[:, : sizes[0]] = 0
        for start, size, following in zip(
            accumulate([0, *sizes]), sizes, [*sizes[1:], 0], strict=False
        ):
            if start:
                recurrent = torch.bmm(previous[:, start : start + size], transposed)
            else:
                recurrent = inputs.new_zeros(2, size, inputs.shape[2])
            _step(buffers, recurrent.numpy(), start, following)
        ctx.save_for_backward(weight, previous, gated, gates)
        ctx.sizes = sizes
        return (states,)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, previous, gated, gates = ctx.saved_tensors
        d_inputs, d_recurrent = torch.empty_like(gates), torch.empty_like(gates)
        buffers = arrays(grad, previous, gated, gates, d_inputs, d_recurrent)
        carried, start = grad.new_zeros(2, 0, grad.shape[2]), grad.shape[1]
        for size in reversed(ctx.sizes):
            start, earlier = start - size, grad.new_empty(2, size, grad.shape[2])
            _step_backwards(buffers, carried.numpy(), earlier.numpy(), start)
            if start:
                carried = earlier.baddbmm_(d_recurrent[:, start : start + size], weight)
        d_weight = torch.bmm(d_recurrent.transpose(1, 2), previous)
        return d_inputs, d_weight, d_recurrent.sum(1, keepdim=True), None


@vector_kernel
def _step(buffers: tuple[Array, ...], recurrent: Array, start: int, following: int) -> None:
    """Compute the gates and states of the step at `start`. `following` sequences go on after it."""
    inputs, biases, states, previous, all_gated, all_gates = buffers
    size, h = recurrent.shape[1], states.shape[2]  # the loops over h are split, to be vectorised
    for side in range(2):
        for row in range(size):
            x, product, bias = inputs[side, start + row], recurrent[side, row], biases[side, 0]
            gates, gated = all_gates[side, start + row], all_gated[side, start + row]
            state, before = states[side, start + row], previous[side, start + row]
            for at in range(2 * h):
                gates[at] = sigmoid(x[at] + product[at] + bias[at])
            update, candidate = gates[h : 2 * h], gates[2 * h :]
            x, product, bias = x[2 * h :], product[2 * h :], bias[2 * h :]
            for at in range(h):
                gated[at] = gates[at] * (product[at] + bias[at])
            for at in range(h):
                candidate[at] = tanh(x[at] + gated[at])
            for at in range(h):
                state[at] = candidate[at] + update[at] * (before[at] - candidate[at])
            if row < following:
                after = previous[side, start + size + row]
                for at in range(h):
                    after[at] = state[at]


@vector_kernel
def _step_backwards(buffers: tuple[Array, ...], carried: Array, earlier: Array, start: int) -> None:
    """Backpropagate one step. `carried` is the gradient from the next; `earlier` is passed on."""
    grad, previous, all_gated, all_gates, d_inputs, d_recurrent = buffers
    h = grad.shape[2]
    for side in range(2):
        for row in range(earlier.shape[1]):
            gates, gated = all_gates[side, start + row], all_gated[side, start + row]
            d_state, before = grad[side, start + row], previous[side, start + row]
            d_x, d_product = d_inputs[side, start + row], d_recurrent[side, start + row]
            update, candidate, total = gates[h : 2 * h], gates[2 * h :], earlier[side, row]
            d_update, d_candidate, d_gated = d_x[h : 2 * h], d_x[2 * h :], d_product[2 * h :]
            for at in range(h):
                total[at] = d_state[at]
            if row < carried.shape[1]:
                later = carried[side, row]
                for at in range(h):
                    total[at] += later[at]
            for at in range(h):
                passed = total[at] * (ONE - update[at])
                d_candidate[at] = passed * (ONE - candidate[at] * candidate[at])
                d_update[at] = passed * update[at] * (before[at] - candidate[at])
            for at in range(h):
                d_gated[at] = d_candidate[at] * gates[at]
                d_x[at] = d_candidate[at] * gated[at] * (ONE - gates[at])
            for at in range(h):
                total[at] *= update[at]
            for at in range(2 * h):
                d_product[at] = d_x[at]
