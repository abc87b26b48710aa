"""Training on one expression a problem, wherever that came from."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Batch, ProblemTable, Symbols, Targets, TargetTable
from mwpbaselines.training.method import Method


class Labelled(Method):
    def __init__(self, encoded: Sequence[Sequence[Sequence[int]]], symbols: Symbols) -> None:
        """Each example's label as `Symbols.encode` gives it, and empty if it has none."""
        self.symbols = symbols
        self.usable = np.flatnonzero([len(tree) for tree in encoded])
        self._table = TargetTable(encoded, symbols)

    def targets(self, batch: Batch) -> Targets:
        return self._table.targets(batch.ids, np.arange(len(batch.ids)), batch.tokens.device)

    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        return model.loss(model(batch), self.targets(batch))

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        yield self.loss(model, problems.batch(ids, model.device), progress)
