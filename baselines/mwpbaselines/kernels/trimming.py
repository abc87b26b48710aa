"""Skipping most of a batch's padding on a CPU, by working on texts of similar length together."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.arrays import Array

# cut(x, *axes) takes a group's rows of x, and trims those axes to the group's longest text.
Cut: TypeAlias = Callable[..., Tensor]

_MIN_SAVING = 256  # the padded tokens that a split must save, to repay its extra calls


def in_groups(work: Callable[[Cut], Tensor], mask: Tensor) -> Tensor:
    """Call `work(cut)` on each group of the rows of `mask` [R, n]; join the results in order."""
    groups = list(_groups(_lengths(mask))) if mask.is_cpu and len(mask) else []
    if len(groups) < 2:
        return work(_cutter(None, mask.shape[1]))
    parts = [work(_cutter(torch.from_numpy(rows), width)) for rows, width in groups]
    places = np.argsort(np.concatenate([rows for rows, _ in groups]))
    return torch.cat(parts).index_select(0, torch.from_numpy(places))


def over_tokens(
    layer: Callable[..., Tensor], mask: Tensor, states: Tensor, *graphs: Tensor
) -> Tensor:
    """Apply `layer` to states [B, n, h] and graphs [B, n, n], skipping what padding it can."""

    def work(cut: Cut) -> Tensor:
        result = layer(cut(states, 1), *(cut(graph, 1, 2) for graph in graphs))
        missing = mask.shape[1] - result.shape[1]
        return nn.functional.pad(result, (0, 0, 0, missing)) if missing else result

    return in_groups(work, mask)


def _cutter(rows: Tensor | None, width: int) -> Cut:
    def cut(x: Tensor, *axes: int, by: Tensor | None = None) -> Tensor:
        """`by` maps each row of the mask to its row of `x`, where the two differ."""
        for axis in axes if rows is not None else ():
            x = x.narrow(axis, 0, width)
        index = by if rows is None else rows if by is None else by[rows]
        return x if index is None else x.index_select(0, index)

    return cut


def _lengths(mask: Tensor) -> Array:
    return mask.shape[1] - mask.numpy()[:, ::-1].argmax(1)


def _groups(lengths: Array, rows: Array | None = None) -> Iterator[tuple[Array, int]]:
    """Split rows by length wherever that saves most padding. Yield each group and its width."""
    rows = np.argsort(lengths, kind="stable") if rows is None else rows
    width = int(lengths[rows[-1]])
    saved = (width - lengths[rows]) * np.arange(1, len(rows) + 1)
    if saved.max() < _MIN_SAVING:
        yield rows, width
    else:
        for part in np.split(rows, [saved.argmax() + 1]):
            yield from _groups(lengths, part)
