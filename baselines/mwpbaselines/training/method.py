"""The method interface: all that the solver and the training loop ask of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from torch import Tensor

from mwpbaselines.backbones import Backbone, Decoded
from mwpbaselines.backbones.assembly import Reader
from mwpbaselines.inputs import Array, Batch, ProblemTable, Symbols, Vocabulary
from mwpbench import Question, RunContext, SearchLog


class Method(ABC):
    """Made from the training examples and the RunContext. `ids` are positions among the examples.

    Attributes:
        symbols: What the model may write.
        usable: The positions of the examples to draw batches from.
    """

    # Where training starts on the progress bar, if the method logs slow work of its own first.
    share_before_training: ClassVar[float] = 0.0

    symbols: Symbols
    usable: Array

    @abstractmethod
    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """A batch's losses, `progress` of the way through training. Each gets a step at once."""

    def for_teacher(self) -> "Method | None":
        """What trains a backbone's teacher, which is given no enhancer; None to do without."""
        return self

    def state(self) -> dict[str, Any]:
        """All that has changed since it was made, as `pack` takes it."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Take up such a state again."""

    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        """Give a new model an enhancer, if the method has one. A loaded model gets it too."""

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        """Meet the model that is about to be trained."""

    def after_epoch(self) -> dict[str, float]:
        """Figures for the epoch's line of history."""
        return {}

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        """Record what was learned, beyond the weights."""

    def after_test(
        self, model: Backbone, questions: Sequence[Question], work: Iterable[tuple[Batch, Decoded]]
    ) -> None:
        """Record how the scored questions were answered. A batch's `ids` index `questions`."""

    def search_log(self, reader: Reader, questions: Sequence[Question]) -> SearchLog | None:
        """Its account of its search, if it searches, with its snapshots' answers to these."""
        return None
