"""ORI: the backbone as its authors trained it, on gold equations."""

from collections.abc import Sequence

from mwpbaselines.training.labelled import Labelled, gold_labels
from mwpbench import RunContext, WorkedExample


class Ori(Labelled):
    """Trains on gold equations, leaving out an example whose equation the model could not write."""

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        self.context = context
        super().__init__(*gold_labels(examples, context.settings))
