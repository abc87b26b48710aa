"""Scoring many formulas under a head, with each distinct prefix worked through once."""

from typing import Any

import numpy as np
import torch

from mwpbaselines.backbones import Memory
from mwpbaselines.backbones.interface import Head
from mwpbaselines.inputs import END, Array, on_device

# More formulas than this are scored in parts, so that a step's tensors stay small.
_FORMULAS_AT_ONCE = {"cpu": 1024, "cuda": 16_384}


@torch.no_grad()
def mean_probabilities(head: Head[Any], memory: Memory, rows: Array, formulas: Array) -> Array:
    """[R] the mean probability of the symbols of each formula [R, T], for the problems `rows`."""
    order = np.lexsort((*formulas.T[::-1], rows))
    size = _FORMULAS_AT_ONCE[memory.states.device.type]
    totals = np.empty(len(rows))
    for start in range(0, len(rows), size):
        part = order[start : start + size]
        totals[part] = _summed(head, memory, rows[part], formulas[part].astype(np.int64))
    return totals / np.count_nonzero(formulas, axis=1)


def _summed(head: Head[Any], memory: Memory, rows: Array, formulas: Array) -> Array:
    """The formulas are sorted, so those that share a prefix stand together."""
    device = memory.states.device
    lengths = np.count_nonzero(formulas, axis=1)
    problems, prefixes = np.unique(rows, return_inverse=True)
    memory = memory.select(on_device(problems, device))
    state = head.start(memory, torch.arange(len(problems), device=device))
    totals = torch.zeros(len(rows), dtype=torch.float64, device=device)
    live = np.arange(len(rows))
    for position in range(lengths.max()):
        step, symbols = head.step(state), formulas[live, position]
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
