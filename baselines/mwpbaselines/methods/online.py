"""What REINFORCE, MAPO and LBF share: the backbone itself explores, as it is trained."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from mwpbaselines.assembly import Reader
from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.batch import Array, ProblemTable
from mwpbaselines.methods.base import Method
from mwpbaselines.search.exploring import Explored, WarmUp, explore
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.search.snapshots import Snapshots
from mwpbaselines.search.space import Examples, Space
from mwpbaselines.settings import DecodeSettings, section
from mwpbaselines.vocabulary import Vocabulary
from mwpbench import Question, RunContext, SearchLog

_SNAPSHOTS = 5


class Online(Method):
    # Whether it samples its trees. If not, it takes the likeliest symbol at each step.
    samples: ClassVar[bool]

    def __init__(self, examples: Examples, context: RunContext) -> None:
        self.settings = context.settings
        self.space = Space(examples, context.settings)
        self.symbols, self.usable = self.space.symbols, self.space.searchable
        self.ledger, self._snapshots = Ledger(context.settings["method.attempts"]), Snapshots()
        self.dice = np.random.default_rng(context.seed)
        self.epoch = 0

    def for_teacher(self) -> None:
        """There are no labels to train one on beforehand."""

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        self._model = model
        self.ledger.seconds = 0

    def explore(self, model: Backbone, memory: Memory, ids: Array) -> Explored:
        done = self.epoch / self.settings["train.epochs"]
        warming = done < self.settings["method.warm_up"]
        warm_up = WarmUp(
            no_constants=done < self.settings["method.constants_after"],
            no_reuse=warming and self.samples,
            set_shapes=warming,
        )
        return explore(
            model.heads[0], memory, self.space, ids, warm_up, self.dice, greedy=not self.samples
        )

    def after_epoch(self) -> dict[str, float]:
        self.epoch += 1
        epochs = self.settings["train.epochs"]
        if self.epoch < epochs and self.epoch in np.geomspace(1, epochs, _SNAPSHOTS + 1).round():
            self._snapshots.take(self._model, self.ledger)
        return self.ledger.figures()

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self.epoch,
            "dice": self.dice.bit_generator.state,
            "ledger": self.ledger.state(),
            "snapshots": self._snapshots.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch, self.dice.bit_generator.state = state["epoch"], state["dice"]
        self.ledger.restore(state["ledger"])
        self._snapshots.restore(state["snapshots"])

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        self._seconds = self.ledger.seconds

    def search_log(self, reader: Reader, questions: Sequence[Question]) -> SearchLog:
        decoding = DecodeSettings(**section(self.settings, "decode"))
        return SearchLog(
            attempts=self.ledger.attempts,
            seconds=self._seconds,
            finds=self.ledger.finds(self.symbols),
            snapshots=self._snapshots.replay(reader, questions, decoding),
        )
