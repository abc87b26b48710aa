"""The method interface: all that the solver and the training loop ask of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from torch import Tensor

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import Array, Batch, ProblemTable
from mwpbaselines.beam import Decoded
from mwpbaselines.symbols import Symbols
from mwpbaselines.vocabulary import Vocabulary
from mwpbench import Example, Question, RunContext, WorkedExample

ExampleT = TypeVar("ExampleT", Example, WorkedExample)


class Method(ABC, Generic[ExampleT]):
    """Made from the training examples. A batch's `ids` are positions among them.

    Attributes:
        symbols: What the model may write.
        usable: The positions of the examples to draw batches from.
    """

    symbols: Symbols
    usable: Array

    @abstractmethod
    def __init__(self, examples: Sequence[ExampleT], context: RunContext) -> None: ...

    @abstractmethod
    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        """The loss of one step, `progress` of the way through training."""

    def for_teacher(self) -> "Method[ExampleT]":
        """What trains a backbone's teacher, which is given no enhancer."""
        return self

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        """Give the new model an enhancer, if the method has one."""

    def after_epoch(self) -> dict[str, float]:
        """Figures for the epoch's line of history."""
        return {}

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        """Record what was learned, beyond the weights."""

    def after_test(
        self, model: Backbone, questions: Sequence[Question], work: Iterable[tuple[Batch, Decoded]]
    ) -> None:
        """Record how the scored questions were answered. A batch's `ids` index `questions`."""
