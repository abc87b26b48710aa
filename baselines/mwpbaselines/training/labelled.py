"""Training on one expression a problem, wherever that came from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Batch, Examples, ProblemTable, Symbols, Targets, TargetTable
from mwpbaselines.training.method import Method
from mwpbench import WorkedExample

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


def gold_labels(examples: Examples, settings: Mapping[str, Any]) -> tuple[Labels, Symbols]:
    """Choose the symbols from the gold equations, and encode those that a model could write."""
    limit, enough = settings["decode.max_symbols"], settings["model.min_constant_count"]
    equations = (e.equation if isinstance(e, WorkedExample) else None for e in examples)
    trees = [tree if tree and len(tree.prefix) <= limit else None for tree in equations]
    uses = Counter(symbol for tree in trees if tree for symbol in tree.prefix)
    symbols = Symbols(
        operators=tuple("+-*/^" if uses["^"] else "+-*/"),
        constants=tuple(sorted(s for s in uses if isinstance(s, float) and uses[s] >= enough)),
        slots=max(len(example.question.numbers) for example in examples),
    )
    return [(tree and symbols.encode(tree)) or [] for tree in trees], symbols
