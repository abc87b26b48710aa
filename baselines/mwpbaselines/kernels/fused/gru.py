"""A GRU layer whose gates are compiled loops. `d_x` is the gradient of x."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import ONE, arrays, sigmoid, tanh


class FusedGru(Function):
    """Projects inputs [2, N, ·] and runs `scan.GruScan` on them, with one product and loop a step.

    The four parameters are those of `nn.GRU`, stacked for the two directions.
    """

    @staticmethod
    def forward(ctx: Any, sizes: list[int], x: Tensor, *parameters: Tensor) -> Tensor:
        input_weight, weight, input_bias, bias = parameters
        h = weight.shape[2]
        states, previous, gated = (x.new_empty(2, x.shape[1], h) for _ in range(3))
        gates = torch.bmm(x, input_weight.mT)
        biases = torch.cat([bias[:, 2 * h :], input_bias], 1)
        biases[:, h : 3 * h] += bias[:, : 2 * h]
        buffers = arrays(biases, states, previous, gated, gates)
        transposed = weight.mT.contiguous()
        previous[:, : sizes[0]] = 0
        for start, size, following in zip(
            accumulate([0, *sizes]), sizes, [*sizes[1:], 0], strict=False
        ):
            if start:
                recurrent = torch.bmm(previous.narrow(1, start, size), transposed)
            else:
                recurrent = x.new_zeros(2, size, 3 * h)
            _step(buffers, recurrent.numpy(), start, following)
        ctx.save_for_backward(x, input_weight, weight, previous, gated, gates)
        ctx.sizes = sizes
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, input_weight, weight, previous, gated, gates = ctx.saved_tensors
        _, start, h = grad.shape
        # The projections of the input and the state have the same gradient at the reset and update
        # gates, so they overlap here: the input's candidate, those two, the state's candidate.
        d_both, d_biases = grad.new_empty(2, start, 4 * h), grad.new_zeros(2, 4 * h)
        d_inputs, d_recurrent = d_both[..., : 3 * h], d_both[..., h:]
        buffers = arrays(grad, previous, gated, gates, d_both, d_biases)
        carried = grad.new_zeros(2, 0, h)
        for size in reversed(ctx.sizes):
            start, earlier = start - size, grad.new_empty(2, size, h)
            _step_backwards(buffers, carried.numpy(), earlier.numpy(), start)
            if start:
                carried = torch.baddbmm(earlier, d_recurrent.narrow(1, start, size), weight)
        return (
            None,
            torch.bmm(d_inputs, input_weight.roll(h, 1)),
            torch.bmm(d_inputs.mT, x).roll(-h, 1),
            torch.bmm(d_recurrent.mT, previous),
            d_biases[:, : 3 * h].roll(-h, 1),
            d_biases[:, h:],
        )


@vector_kernel
def _step(buffers: tuple[Array, ...], recurrent: Array, start: int, following: int) -> None:
    """Compute the step at `start`, whose gates replace its inputs. `following` sequences go on."""
    biases, states, previous, all_gated, all_gates = buffers
    size, h = recurrent.shape[1], states.shape[2]  # the loops over h are split, to be vectorised
    for side in range(2):
        state_bias, bias, input_bias = biases[side, :h], biases[side, h:], biases[side, 3 * h :]
        for row in range(size):
            gates, gated = all_gates[side, start + row], all_gated[side, start + row]
            state, before = states[side, start + row], previous[side, start + row]
            product = recurrent[side, row]
            for at in range(2 * h):
                gates[at] = sigmoid(gates[at] + product[at] + bias[at])
            update, candidate, product = gates[h : 2 * h], gates[2 * h :], product[2 * h :]
            for at in range(h):
                gated[at] = gates[at] * (product[at] + state_bias[at])
            for at in range(h):
                candidate[at] = tanh(candidate[at] + input_bias[at] + gated[at])
            for at in range(h):
                state[at] = candidate[at] + update[at] * (before[at] - candidate[at])
            if row < following:
                after = previous[side, start + size + row]
                for at in range(h):
                    after[at] = state[at]


@vector_kernel
def _step_backwards(buffers: tuple[Array, ...], carried: Array, earlier: Array, start: int) -> None:
    """Backpropagate one step. `carried` is the gradient from the next; `earlier` is passed on."""
    grad, previous, all_gated, all_gates, d_both, d_biases = buffers
    h = grad.shape[2]
    for side in range(2):
        d_bias = d_biases[side]
        for row in range(earlier.shape[1]):
            gates, gated = all_gates[side, start + row], all_gated[side, start + row]
            d_state, before = grad[side, start + row], previous[side, start + row]
            update, candidate, total = gates[h : 2 * h], gates[2 * h :], earlier[side, row]
            d_row = d_both[side, start + row]
            d_candidate, d_reset = d_row[:h], d_row[h : 2 * h]
            d_update, d_gated = d_row[2 * h : 3 * h], d_row[3 * h :]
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
                d_reset[at] = d_candidate[at] * gated[at] * (ONE - gates[at])
            for at in range(h):
                total[at] *= update[at]
            for at in range(4 * h):
                d_bias[at] += d_row[at]
