"""`scan.GruScan`, with one matrix product and one loop a step."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from mwpbaselines.inputs import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.elements import ONE, arrays, sigmoid, tanh


class FusedGruScan(Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> tuple[Tensor]:
        shape = 2, inputs.shape[1], weight.shape[2]
        states, previous, gated = (inputs.new_empty(shape) for _ in range(3))
        gates = inputs.new_empty(inputs.shape)
        held = arrays(inputs, bias, states, previous, gated, gates)
        transposed = weight.transpose(1, 2).contiguous()
        previous[:, : sizes[0]] = 0
        for start, size, following in zip(
            accumulate([0, *sizes]), sizes, [*sizes[1:], 0], strict=False
        ):
            if start:
                recurrent = torch.bmm(previous[:, start : start + size], transposed)
            else:
                recurrent = inputs.new_zeros(2, size, inputs.shape[2])
            _step(held, recurrent.numpy(), start, following)
        ctx.save_for_backward(weight, previous, gated, gates)
        ctx.sizes = sizes
        return (states,)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, previous, gated, gates = ctx.saved_tensors
        of_inputs, of_recurrent = torch.empty_like(gates), torch.empty_like(gates)
        held = arrays(outer, previous, gated, gates, of_inputs, of_recurrent)
        carried, start = outer.new_zeros(2, 0, outer.shape[2]), outer.shape[1]
        for size in reversed(ctx.sizes):
            start, earlier = start - size, outer.new_empty(2, size, outer.shape[2])
            _step_backwards(held, carried.numpy(), earlier.numpy(), start)
            if start:
                carried = earlier.baddbmm_(of_recurrent[:, start : start + size], weight)
        of_weight = torch.bmm(of_recurrent.transpose(1, 2), previous)
        return of_inputs, of_weight, of_recurrent.sum(1, keepdim=True), None


@vector_kernel
def _step(held: tuple[Array, ...], recurrent: Array, start: int, following: int) -> None:
    """Each loop writes to few arrays, or the compiler would not dare to vectorise it."""
    inputs, biases, states, previous, all_gated, all_gates = held
    size, h = recurrent.shape[1], states.shape[2]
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
def _step_backwards(held: tuple[Array, ...], carried: Array, earlier: Array, start: int) -> None:
    outer, previous, all_gated, all_gates, of_inputs, of_recurrent = held
    h = outer.shape[2]
    for side in range(2):
        for row in range(earlier.shape[1]):
            gates, gated = all_gates[side, start + row], all_gated[side, start + row]
            own, before = outer[side, start + row], previous[side, start + row]
            of_x, of_product = of_inputs[side, start + row], of_recurrent[side, start + row]
            update, candidate, total = gates[h : 2 * h], gates[2 * h :], earlier[side, row]
            of_update, of_candidate, of_gated = of_x[h : 2 * h], of_x[2 * h :], of_product[2 * h :]
            for at in range(h):
                total[at] = own[at]
            if row < carried.shape[1]:
                later = carried[side, row]
                for at in range(h):
                    total[at] += later[at]
            for at in range(h):
                passed = total[at] * (ONE - update[at])
                of_candidate[at] = passed * (ONE - candidate[at] * candidate[at])
                of_update[at] = passed * update[at] * (before[at] - candidate[at])
            for at in range(h):
                of_gated[at] = of_candidate[at] * gates[at]
                of_x[at] = of_candidate[at] * gated[at] * (ONE - gates[at])
            for at in range(h):
                total[at] *= update[at]
            for at in range(2 * h):
                of_product[at] = of_x[at]
