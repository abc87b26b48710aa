"""ORI: the backbone as its authors trained it, on gold equations."""

from collections import Counter
from collections.abc import Sequence

from mwpbaselines.inputs import Symbols
from mwpbaselines.training.labelled import Labelled
from mwpbench import RunContext, WorkedExample


class Ori(Labelled):
    """An example is left out if it has no equation, or one that the model could not write."""

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        self.context = context
        limit = context.settings["decode.max_symbols"]
        trees = [
            e.equation if e.equation and len(e.equation.prefix) <= limit else None for e in examples
        ]
        uses = Counter(symbol for tree in trees if tree for symbol in tree.prefix)
        enough = context.settings["model.min_constant_count"]
        symbols = Symbols(
            operators=tuple("+-*/^" if uses["^"] else "+-*/"),
            constants=tuple(sorted(s for s in uses if isinstance(s, float) and uses[s] >= enough)),
            slots=max(len(example.question.numbers) for example in examples),
        )
        super().__init__([(tree and symbols.encode(tree)) or [] for tree in trees], symbols)
