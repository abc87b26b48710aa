"""Stepping a decoder along given trees in pre-order, to read its probabilities or attention."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones.interface import Memory, OperatorHook, Stepper
from mwpbaselines.inputs import END, Array, on_device


def sum_over_prefixes(head: Stepper[Any], memory: Memory, rows: Array, trees: Array) -> Array:
    """Sum each tree's symbol probabilities. The trees are sorted, so a prefix is stepped once."""
    device = memory.states.device
    lengths = np.count_nonzero(trees, axis=1)
    problems, prefixes = np.unique(rows, return_inverse=True)
    memory = memory.select(on_device(problems, device))
    state = head.start(memory, torch.arange(len(problems), device=device))
    totals = torch.zeros(len(rows), dtype=torch.float64, device=device)
    live = np.arange(len(rows))
    for position in range(lengths.max()):
        step, symbols = head.step(state), trees[live, position]
        logp = step.logp[on_device(prefixes, device), on_device(symbols, device)]
        totals[on_device(live, device)] += logp.exp()
        longer = lengths[live] > position + 1
        if not longer.any():
            break
        live, prefixes, symbols = live[longer], prefixes[longer], symbols[longer]
        is_new = (np.diff(prefixes, prepend=-1) != 0) | (np.diff(symbols, prepend=END) != 0)
        parents, appended = (on_device(x[is_new], device) for x in (prefixes, symbols))
        state = head.advance(state.select(parents), step.select(parents), appended)
        prefixes = np.cumsum(is_new) - 1
    return totals.cpu().numpy()


@torch.no_grad()
def trace_attention(
    head: Stepper[Any], memory: Memory, symbols: Tensor, lengths: Array, hook: OperatorHook | None
) -> Tensor:
    """Collect the attention [B, T, n] at the first `lengths` of each problem's `symbols`."""
    attention = memory.root.new_zeros(len(symbols), lengths.max(), memory.mask.shape[1])
    remaining = on_device(lengths, symbols.device)
    state = head.start(memory, remaining.nonzero()[:, 0])
    for position in range(lengths.max()):
        step = head.step(state, hook)
        attention[state.rows, position] = step.attention
        state = head.advance(state, step, symbols[state.rows, position])
        state = state.select((remaining[state.rows] > position + 1).nonzero()[:, 0])
    return attention
