"""GRU and LSTM recurrences with hand-written gradients, for the CPU.

PyTorch's packed recurrence records every step in autograd and forms a weight gradient at each.
These run both directions as one batched product and form each weight gradient once.

Tensors are [2, N, ·]: a direction, then the N real tokens step by step. `sizes[t]` sequences, the
longest ones, have a token at step t. `d_x` is the gradient of x.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function


def _tanh_(x: Tensor) -> Tensor:
    return x.mul_(2).sigmoid_().mul_(2).sub_(1)


def _previous(states: Tensor, sizes: Sequence[int]) -> Tensor:
    """Return, for each token, its sequence's state one step earlier."""
    steps = states.split(list(sizes), 1)
    earlier = [step[:, :size] for step, size in zip(steps, sizes[1:], strict=False)]
    return torch.cat([torch.zeros_like(steps[0]), *earlier], 1)


class GruScan(Function):
    """A GRU layer: projected inputs [2, N, 3h], weight [2, 3h, h] and bias to states [2, N, h]."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> tuple[Tensor]:
        width = weight.shape[2]
        transposed = weight.transpose(1, 2).contiguous()
        state = inputs.new_zeros(2, sizes[0], width)
        states, factors = [], []
        for step in inputs.split(sizes, 1):
            state = state[:, : step.shape[1]]
            recurrent = torch.baddbmm(bias, state, transposed)
            gates = (step[..., : 2 * width] + recurrent[..., : 2 * width]).sigmoid_()
            reset, update = gates.chunk(2, -1)
            gated = reset * recurrent[..., 2 * width :]
            candidate = _tanh_(step[..., 2 * width :] + gated)
            kept = (state - candidate).mul_(update)
            state = candidate + kept
            states.append(state)
            factors.append((reset, update, gated, candidate, kept))
        result = torch.cat(states, 1)
        ctx.save_for_backward(weight, result)
        ctx.sizes, ctx.factors = sizes, factors
        return (result,)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, states = ctx.saved_tensors
        width = weight.shape[2]
        d_recurrent = grad.new_empty(2, grad.shape[1], 3 * width)
        d_candidate = torch.empty_like(states)
        pieces = (x.split(ctx.sizes, 1) for x in (grad, d_recurrent, d_candidate))
        carried = grad.new_zeros(2, 0, width)
        for d_h, recurrent, inner, factors in reversed([*zip(*pieces, ctx.factors, strict=True)]):
            reset, update, gated, candidate, kept = factors
            total = d_h.clone()
            total[:, : carried.shape[1]] += carried
            carried = total * update
            total -= carried
            torch.addcmul(total, total, candidate.square(), value=-1, out=inner)
            d_reset, d_update, d_gated = recurrent.chunk(3, -1)
            torch.mul(inner, reset, out=d_gated)
            torch.mul(inner - d_gated, gated, out=d_reset)
            torch.mul(total, kept, out=d_update)
            carried = torch.baddbmm(carried, recurrent, weight)
        d_weight = torch.bmm(d_recurrent.transpose(1, 2), _previous(states, ctx.sizes))
        d_bias = d_recurrent.sum(1, keepdim=True)
        d_recurrent[..., 2 * width :] = d_candidate  # the inputs' gradient differs only here
        return d_recurrent, d_weight, d_bias, None


class LstmScan(Function):
    """An LSTM layer: projected inputs [2, N, 4h], weight and bias to states and cells [2, N, h]."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> tuple[Tensor, Tensor]:
        transposed = weight.transpose(1, 2).contiguous()
        state = cell = inputs.new_zeros(2, sizes[0], weight.shape[2])
        states, cells, factors = [], [], []
        for step in inputs.split(sizes, 1):
            size = step.shape[1]
            gates = torch.baddbmm(step + bias, state[:, :size], transposed)
            write, forget, candidate, read = gates.chunk(4, -1)
            candidate.mul_(2)
            gates.sigmoid_()
            candidate.mul_(2).sub_(1)
            kept = forget * cell[:, :size]
            cell = torch.addcmul(kept, write, candidate)
            squashed = _tanh_(cell.clone())
            state = read * squashed
            states.append(state)
            cells.append(cell)
            factors.append((write, forget, candidate, read, kept, squashed))
        result = torch.cat(states, 1)
        ctx.save_for_backward(weight, result)
        ctx.sizes, ctx.factors = sizes, factors
        return result, torch.cat(cells, 1)

    @staticmethod
    def backward(ctx: Any, *grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, states = ctx.saved_tensors
        d_gates = states.new_empty(2, states.shape[1], weight.shape[1])
        pieces = (x.split(ctx.sizes, 1) for x in (*grad, d_gates))
        to_state = to_cell = states.new_zeros(2, 0, weight.shape[2])
        for d_h, d_c, gates, factors in reversed([*zip(*pieces, ctx.factors, strict=True)]):
            write, forget, candidate, read, kept, squashed = factors
            d_state, d_cell = d_h.clone(), d_c.clone()
            d_state[:, : to_state.shape[1]] += to_state
            d_cell[:, : to_cell.shape[1]] += to_cell
            passed = d_state * read
            d_cell += torch.addcmul(passed, passed, squashed.square(), value=-1)
            written, to_cell = d_cell * write, d_cell * forget
            d_write, d_forget, d_candidate, d_read = gates.chunk(4, -1)
            torch.mul(written * candidate, 1 - write, out=d_write)
            torch.mul(d_cell - to_cell, kept, out=d_forget)
            torch.addcmul(written, written, candidate.square(), value=-1, out=d_candidate)
            torch.mul(passed * squashed, 1 - read, out=d_read)
            to_state = torch.bmm(gates, weight)
        d_weight = torch.bmm(d_gates.transpose(1, 2), _previous(states, ctx.sizes))
        return d_gates, d_weight, d_gates.sum(1, keepdim=True), None
