"""GRU and LSTM recurrences with hand-written gradients, for the CPU.

PyTorch's own packed recurrence records every step in autograd and forms a weight gradient at each.
These run both directions as one batched product and form each weight gradient once.

Tensors are [2, N, ·]: a direction, then the N real tokens step by step. `sizes[t]` sequences, the
longest ones, have a token at step t.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function


def _tanh_(x: Tensor) -> Tensor:
    return x.mul_(2).sigmoid_().mul_(2).sub_(1)


def _previous(states: Tensor, sizes: Sequence[int]) -> Tensor:
    """For each token, its sequence's state one step earlier."""
    steps = states.split(list(sizes), 1)
    earlier = [step[:, :size] for step, size in zip(steps, sizes[1:], strict=False)]
    return torch.cat([torch.zeros_like(steps[0]), *earlier], 1)


class GruScan(Function):
    """Projected inputs [2, N, 3h], weight [2, 3h, h] and bias [2, 1, 3h], to states [2, N, h]."""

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
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, states = ctx.saved_tensors
        width = weight.shape[2]
        of_recurrent = outer.new_empty(2, outer.shape[1], 3 * width)
        of_candidate = torch.empty_like(states)
        pieces = (x.split(ctx.sizes, 1) for x in (outer, of_recurrent, of_candidate))
        carried = outer.new_zeros(2, 0, width)
        for own, recurrent, inner, factors in reversed([*zip(*pieces, ctx.factors, strict=True)]):
            reset, update, gated, candidate, kept = factors
            total = own.clone()
            total[:, : carried.shape[1]] += carried
            carried = total * update
            total -= carried
            torch.addcmul(total, total, candidate.square(), value=-1, out=inner)
            at_reset, at_update, at_gated = recurrent.chunk(3, -1)
            torch.mul(inner, reset, out=at_gated)
            torch.mul(inner - at_gated, gated, out=at_reset)
            torch.mul(total, kept, out=at_update)
            carried.baddbmm_(recurrent, weight)
        of_weight = torch.bmm(of_recurrent.transpose(1, 2), _previous(states, ctx.sizes))
        of_bias = of_recurrent.sum(1, keepdim=True)
        of_recurrent[..., 2 * width :] = of_candidate  # the inputs' gradient differs only here
        return of_recurrent, of_weight, of_bias, None


class LstmScan(Function):
    """As GruScan, with 4h for 3h, to states and cells."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> tuple[Tensor, Tensor]:
        transposed = weight.transpose(1, 2).contiguous()
        state = cell = inputs.new_zeros(2, sizes[0], weight.shape[2])
        states, cells, factors = [], [], []
        for step in inputs.split(sizes, 1):
            size = step.shape[1]
            gates = (step + bias).baddbmm_(state[:, :size], transposed)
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
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight, states = ctx.saved_tensors
        of_gates = states.new_empty(2, states.shape[1], weight.shape[1])
        pieces = (x.split(ctx.sizes, 1) for x in (*outer, of_gates))
        to_state = to_cell = states.new_zeros(2, 0, weight.shape[2])
        for own_state, own_cell, gates, factors in reversed(
            [*zip(*pieces, ctx.factors, strict=True)]
        ):
            write, forget, candidate, read, kept, squashed = factors
            of_state, of_cell = own_state.clone(), own_cell.clone()
            of_state[:, : to_state.shape[1]] += to_state
            of_cell[:, : to_cell.shape[1]] += to_cell
            passed = of_state * read
            of_cell += torch.addcmul(passed, passed, squashed.square(), value=-1)
            written, to_cell = of_cell * write, of_cell * forget
            at_write, at_forget, at_candidate, at_read = gates.chunk(4, -1)
            torch.mul(written * candidate, 1 - write, out=at_write)
            torch.mul(of_cell - to_cell, kept, out=at_forget)
            torch.addcmul(written, written, candidate.square(), value=-1, out=at_candidate)
            torch.mul(passed * squashed, 1 - read, out=at_read)
            to_state = torch.bmm(gates, weight)
        of_weight = torch.bmm(of_gates.transpose(1, 2), _previous(states, ctx.sizes))
        return of_gates, of_weight, of_gates.sum(1, keepdim=True), None
