"""Bounding a step's memory: working on some of a batch's rows at a time.

A piece keeps none of its activations, and is computed again in the backward pass. The loss is
still formed from all the rows at once, so the gradients are those of the undivided step.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from mwpbaselines.devices import restart_cudnn_dropout
from mwpbaselines.inputs import Array

T = TypeVar("T")


def in_pieces(work: Callable[[Array], T], costs: Array, pieces: int, device: torch.device) -> T:
    """Call `work` on consecutive groups of rows with about equal `costs`, and join its results."""

    def piece(rows: Array, _: Tensor) -> T:
        restart_cudnn_dropout(device)
        return work(rows)

    piece_of = (costs.cumsum() - costs) * pieces // costs.sum()
    groups = (np.flatnonzero(piece_of == number) for number in np.unique(piece_of))
    anchor = torch.empty(0, device=device)  # from which `checkpoint` learns whose RNG to restore
    return _joined([checkpoint(piece, rows, anchor, use_reentrant=False) for rows in groups])


def _joined(parts: list[Any]) -> Any:
    """Concatenate tensors, or each tensor of dataclasses or mappings, padded with zeros to fit.

    A field with `compare=False` is the same in all the parts.
    """
    first = parts[0]
    if is_dataclass(first) and not isinstance(first, type):
        names = [entry.name for entry in fields(first) if entry.compare]
        return replace(first, **{n: _joined([getattr(part, n) for part in parts]) for n in names})
    if isinstance(first, Mapping):
        return {key: _joined([part[key] for part in parts]) for key in first}
    largest = np.max([part.shape for part in parts], 0)
    # `pad` takes the last axis first.
    missing = ((largest - part.shape)[:0:-1].tolist() for part in parts)
    pads = ([side for count in counts for side in (0, count)] for counts in missing)
    return torch.cat([nn.functional.pad(*pair) for pair in zip(parts, pads, strict=True)])
