"""The method interface: all that the solver and the training loop ask of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from torch import Tensor

from mwpbaselines.backbones import Backbone, Decoded, Predictor
from mwpbaselines.inputs import Array, Batch, Examples, ProblemTable, Symbols, Vocabulary
from mwpbench import Question, RunContext, SearchLog


class Method(ABC):
    """Decides what a backbone trains on. It is made from the examples and the RunContext."""

    # Where training starts on the progress bar, if the method logs slow work before it.
    share_before_training: ClassVar[float] = 0.0

    symbols: Symbols  # what the model may write
    usable: Array  # the positions of the examples to draw batches from
    examples: Examples | None = None  # those that it trains on, if not just the ones it was given

    @abstractmethod
    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """Yield losses for the examples `ids`, one per optimiser step. `progress` is 0 to 1."""

    def for_teacher(self) -> "Method | None":
        """Return the method that trains a backbone's teacher, or None to do without a teacher."""
        return self

    def state(self) -> dict[str, Any]:
        """Return all that training has changed, for a checkpoint: arrays, tensors, JSON values."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Resume from what `state` returned."""

    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        """Set `model.enhancer`, if the method has one. It is called for new and loaded models."""

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        """Receive the model, once it is built and before it is trained."""

    def after_epoch(self) -> dict[str, float]:
        """Finish an epoch, and return figures to add to its line of history."""
        return {}

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        """Record what was learned, beyond the weights."""

    def after_test(
        self, model: Backbone, questions: Sequence[Question], work: Iterable[tuple[Batch, Decoded]]
    ) -> None:
        """Record how the scored questions were answered. A batch's `ids` index `questions`."""

    def search_log(self, reader: Predictor, questions: Sequence[Question]) -> SearchLog | None:
        """Report the search for formulas, if any. `reader` has the model and its vocabulary."""
        return None
