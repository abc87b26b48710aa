"""Training on one expression a problem, wherever that came from."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Batch, ProblemTable, Symbols, Targets, TargetTable
from mwpbaselines.training.method import Method

# For each example, its expression as `Symbols.encode` gives it; empty if it has none.
Labels: TypeAlias = Sequence[Sequence[Sequence[int]]]


class Labelled(Method):
    """A method that trains by cross-entropy on one expression per problem."""

    def __init__(self, encoded: Labels, symbols: Symbols) -> None:
        self.symbols = symbols
        self.usable = np.flatnonzero([len(tree) for tree in encoded])
        self._table = TargetTable(encoded, symbols)

    def targets(self, batch: Batch) -> Targets:
        """Return the batch's labels, one per problem."""
        return self._table.targets(batch.ids, np.arange(len(batch.ids)), batch.tokens.device)

    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        """Compute one batch's loss. A subclass overrides this to weight or extend it."""
        return model.loss(model(batch), self.targets(batch))

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        yield self.loss(model, problems.batch(ids, model.device), progress)
