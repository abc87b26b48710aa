"""Expression trees as tensors, to train on or to score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.arrays import Array, length_mask, on_device
from mwpbaselines.inputs.symbols import END, SYMBOL, Symbols


@dataclass(frozen=True)
class Targets:
    """R trees, in pre-order until a head serialises them. A problem may have any number of them."""

    rows: Array  # [R] each tree's problem in the batch
    lengths: Array  # [R]
    is_operator: Array  # [R, T]
    open_choices: Array  # [R] how many leaves name a number that the text repeats
    choices: Tensor  # [R, T, A] the ids allowed at each position, padded with the first
    symbols: Tensor  # [R, T] the ids chosen, padded with END

    @classmethod
    def of(cls, trees: Array, rows: Array, symbols: Symbols, device: torch.device) -> "Targets":
        """Make targets from ids [R, ·] in pre-order, padded with END, for the problems `rows`."""
        lengths = np.count_nonzero(trees, axis=1)
        trees = trees[:, : lengths.max()].astype(np.int64)
        is_operator, chosen = symbols.is_operator(trees), on_device(trees, device)
        return cls(rows, lengths, is_operator, np.zeros_like(lengths), chosen[..., None], chosen)

    def select(self, picked: Array, rows: Array) -> "Targets":
        """Take the trees `picked`, and assign them to the problems `rows`."""
        width = int(self.lengths[picked].max())
        index = on_device(picked, self.symbols.device)
        on_host = self.lengths[picked], self.is_operator[picked, :width], self.open_choices[picked]
        return Targets(rows, *on_host, self.choices[index, :width], self.symbols[index, :width])

    def shape(self) -> tuple[Array, Array, Array]:
        """Return each node's last descendant (as a position), depth and height, each [R, T]."""
        change = np.where(self.is_operator, 1, -1)
        owed = change.cumsum(1)  # operands still wanted, less one
        position = np.arange(self.is_operator.shape[1])
        onwards = position[None, :] >= position[:, None]
        end = (onwards & (owed[:, None, :] == (owed - change - 1)[:, :, None])).argmax(2)
        inside = onwards & (position <= end[:, :, None])
        depth = inside.sum(1)
        return end, depth - 1, (inside * depth[:, None, :]).max(2) - depth

    def in_post_order(self) -> "Targets":
        """Reorder each tree from pre-order to post-order."""
        end, ancestors, _ = self.shape()
        width = end.shape[1]
        # A node comes after everything up to its last descendant, except its ancestors.
        places = np.where(length_mask(self.lengths, width), end - ancestors, np.arange(width))
        order = np.argsort(places, 1)
        index = on_device(order, self.symbols.device)
        is_operator = np.take_along_axis(self.is_operator, order, 1)
        choices = self.choices.take_along_dim(index[..., None], 1)
        symbols = self.symbols.gather(1, index)
        return replace(self, is_operator=is_operator, choices=choices, symbols=symbols)


class TargetTable:
    """Expressions as `Symbols.encode` gives them, from which Targets are drawn by row."""

    def __init__(self, encoded: Sequence[Sequence[Sequence[int]]], symbols: Symbols) -> None:
        self._symbols = symbols
        self._lengths = np.array([len(tree) for tree in encoded], dtype=np.int64)
        options = max((len(ids) for tree in encoded for ids in tree), default=1)
        shape = (len(encoded), int(self._lengths.max(initial=1)), options)
        self._choices = np.full(shape, END, dtype=SYMBOL)
        for row, tree in enumerate(encoded):
            for position, ids in enumerate(tree):
                self._choices[row, position] = [*ids, *[ids[0]] * (options - len(ids))]

    def targets(self, ids: Array, rows: Array, device: torch.device) -> Targets:
        lengths = self._lengths[ids]
        choices = self._choices[ids, : lengths.max()].astype(np.int64)
        is_operator = self._symbols.is_operator(choices[..., 0])
        open_choices = (choices != choices[..., :1]).any(-1).sum(-1)
        tensor = on_device(choices, device)
        return Targets(rows, lengths, is_operator, open_choices, tensor, tensor[..., 0])
