"""The method interface: all that the training loop asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from torch import Tensor

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import Array, Batch
from mwpbaselines.symbols import Symbols
from mwpbench import Example, RunContext, WorkedExample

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

    def wrap(self, backbone: Backbone) -> Backbone:
        """The model to train: the backbone, or one built around it."""
        return backbone

    @abstractmethod
    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        """The loss of one step, `progress` of the way through training."""
