"""ORI: the backbone as its authors trained it, on gold equations."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import Batch
from mwpbaselines.methods.base import Method
from mwpbaselines.symbols import Symbols
from mwpbaselines.targets import Targets, TargetTable
from mwpbench import RunContext, WorkedExample


class Ori(Method[WorkedExample]):
    """An example is left out if it has no equation, or one that the model could not write."""

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        self.context = context
        limit = context.settings["decode.max_symbols"]
        trees = [
            e.equation if e.equation and len(e.equation.prefix) <= limit else None for e in examples
        ]
        uses = Counter(symbol for tree in trees if tree for symbol in tree.prefix)
        enough = context.settings["model.min_constant_count"]
        self.symbols = Symbols(
            operators=tuple("+-*/^" if uses["^"] else "+-*/"),
            constants=tuple(sorted(s for s in uses if isinstance(s, float) and uses[s] >= enough)),
            slots=max(len(example.question.numbers) for example in examples),
        )
        encoded = [(self.symbols.encode(tree) if tree else None) or [] for tree in trees]
        self.usable = np.flatnonzero([len(tree) for tree in encoded])
        self._table = TargetTable(encoded, self.symbols)

    def targets(self, batch: Batch) -> Targets:
        return self._table.targets(batch.ids, np.arange(len(batch.ids)), batch.tokens.device)

    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        return model.loss(model(batch), self.targets(batch))
