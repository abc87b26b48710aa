"""What REINFORCE, MAPO and LBF share: the backbone itself explores, as it is trained."""

from typing import Any, ClassVar

import numpy as np

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored, TreeRequest
from mwpbaselines.inputs import Array, Examples, Vocabulary
from mwpbaselines.methods.searching import Searching
from mwpbaselines.search.buffers import Buffers
from mwpbaselines.search.space import Space
from mwpbench import RunContext

_SNAPSHOTS = 5


class Online(Searching):
    # Whether it samples its trees. If not, it takes the likeliest symbol at each step.
    samples: ClassVar[bool]

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(context)
        self.space = Space(examples, context.settings)
        self.symbols, self.usable = self.space.symbols, self.space.searchable
        self.buffers = Buffers()  # REINFORCE leaves them empty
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
        request = TreeRequest(
            self.symbols,
            *self.space.tree_sizes(ids),
            rng=self.dice,
            greedy=not self.samples,
            no_constants=done < self.settings["method.constants_after"],
            no_reuse=warming and self.samples,
            set_shapes=warming,
        )
        return model.heads[0].explore_trees(memory, request)

    def after_epoch(self) -> dict[str, float]:
        self.epoch += 1
        epochs = self.settings["train.epochs"]
        if self.epoch < epochs and self.epoch in np.geomspace(1, epochs, _SNAPSHOTS + 1).round():
            self.snapshots.take(self._model, self.ledger)
        return self.ledger.figures()

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self.epoch,
            "dice": self.dice.bit_generator.state,
            "ledger": self.ledger.state(),
            "snapshots": self.snapshots.state(),
            "buffers": self.buffers.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch, self.dice.bit_generator.state = state["epoch"], state["dice"]
        self.ledger.restore(state["ledger"])
        self.snapshots.restore(state["snapshots"])
        self.buffers.restore(state["buffers"])
