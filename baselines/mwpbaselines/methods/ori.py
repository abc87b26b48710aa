"""ORI: the backbone as its authors trained it, on gold equations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from mwpbaselines.inputs import Examples, Symbols
from mwpbaselines.settings.neural import DecodeSettings, ModelSettings
from mwpbaselines.training.labelled import Labelled, Labels
from mwpbench import RunContext, WorkedExample


class Ori(Labelled):
    """Trains on gold equations, leaving out an example whose equation the model could not write.

    A subclass may pass on other examples than it was given, and so add its own.
    """

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        self.context = context
        self.examples: Sequence[WorkedExample] = examples
        super().__init__(*gold_labels(examples, context.settings))


def gold_labels(examples: Examples, settings: Mapping[str, Any]) -> tuple[Labels, Symbols]:
    """Choose the symbols from the gold equations, and encode those that a model could write."""
    limit = DecodeSettings.of(settings).max_symbols
    enough = ModelSettings.of(settings).min_constant_count
    equations = (e.equation if isinstance(e, WorkedExample) else None for e in examples)
    trees = [tree if tree and len(tree.prefix) <= limit else None for tree in equations]
    if settings.get("method.respell"):  # a plug-in's config need not have it
        from mwpbaselines.search.respelling import respell  # it loads numba

        trees = respell(trees, [example.question.numbers for example in examples])
    uses = Counter(symbol for tree in trees if tree for symbol in tree.prefix)
    symbols = Symbols(
        operators=tuple("+-*/^" if uses["^"] else "+-*/"),
        constants=tuple(sorted(s for s in uses if isinstance(s, float) and uses[s] >= enough)),
        slots=max(len(example.question.numbers) for example in examples),
    )
    return [(tree and symbols.encode(tree)) or [] for tree in trees], symbols
