"""Skipping most of a batch's padding, on a CPU, by taking texts of similar length together."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.inputs import Array

# Takes a group's rows of a tensor, and cuts the axes that it names down to the group's tokens.
Cut: TypeAlias = Callable[..., Tensor]

_WORTH_A_GROUP = 256  # padded tokens saved, against one more round of calls


def in_groups(work: Callable[[Cut], Tensor], mask: Tensor) -> Tensor:
    """`work` for each group of the rows of `mask` [R, n], with the results in the rows' order."""
    groups = list(_groups(_lengths(mask))) if mask.is_cpu and len(mask) else []
    if len(groups) < 2:
        return work(_cutter(None, mask.shape[1]))
    parts = [work(_cutter(torch.from_numpy(rows), width)) for rows, width in groups]
    places = np.argsort(np.concatenate([rows for rows, _ in groups]))
    return torch.cat(parts).index_select(0, torch.from_numpy(places))


def over_tokens(
    layer: Callable[..., Tensor], mask: Tensor, states: Tensor, *graphs: Tensor
) -> Tensor:
    """`layer(states, *graphs)`, from [B, n, h] and [B, n, n] to [B, n, ·], but for the padding."""

    def work(cut: Cut) -> Tensor:
        result = layer(cut(states, 1), *(cut(graph, 1, 2) for graph in graphs))
        missing = mask.shape[1] - result.shape[1]
        return nn.functional.pad(result, (0, 0, 0, missing)) if missing else result

    return in_groups(work, mask)


def _cutter(rows: Tensor | None, width: int) -> Cut:
    def cut(x: Tensor, *axes: int, by: Tensor | None = None) -> Tensor:
        """`by` gives each row's place in `x`, if that is not its own."""
        for axis in axes if rows is not None else ():
            x = x.narrow(axis, 0, width)
        index = by if rows is None else rows if by is None else by[rows]
        return x if index is None else x.index_select(0, index)

    return cut


def _lengths(mask: Tensor) -> Array:
    return mask.shape[1] - mask.numpy()[:, ::-1].argmax(1)


def _groups(lengths: Array, rows: Array | None = None) -> Iterator[tuple[Array, int]]:
    """Cut where that saves most, for as long as it is worth it."""
    rows = np.argsort(lengths, kind="stable") if rows is None else rows
    width = int(lengths[rows[-1]])
    saved = (width - lengths[rows]) * np.arange(1, len(rows) + 1)
    if saved.max() < _WORTH_A_GROUP:
        yield rows, width
    else:
        for part in np.split(rows, [saved.argmax() + 1]):
            yield from _groups(lengths, part)
