"""The bases of REINFORCE, MAPO and LBF, in which the backbone searches while it is trained."""

from typing import Any, ClassVar

import numpy as np

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored, TreeRequest
from mwpbaselines.inputs import Array, Examples, Vocabulary
from mwpbaselines.methods.answer_only import AnswerOnly
from mwpbaselines.search.buffers import Buffers
from mwpbaselines.search.space import SearchSpace, unpadded
from mwpbaselines.settings.answers import SetSizeSettings
from mwpbench import RunContext

_SNAPSHOTS = 5  # at most, at epochs that grow geometrically


class Online(AnswerOnly):
    """An answer-only method that has the backbone write trees for every batch."""

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(context)
        self.space = SearchSpace(examples, context.settings)
        self.symbols, self.usable = self.space.symbols, self.space.searchable
        self.rng = np.random.default_rng(context.seed)
        self.epoch = 0

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        super().attach(model, vocabulary)
        self.tracker.seconds = 0

    def reward(self, trees: Array, examples: Array) -> Array:
        """Test which trees give their example's answer. Each is an attempt, even an empty one."""
        rewarded = np.count_nonzero(trees, axis=1) > 0
        rewarded[rewarded] = self.space.hits(trees[rewarded], examples[rewarded])
        for at in np.flatnonzero(rewarded).tolist():
            self.tracker.record(examples[at], unpadded(trees[at]), after=at + 1)
        self.tracker.attempts += len(rewarded)
        return rewarded

    def after_epoch(self) -> dict[str, float]:
        self.epoch += 1
        epochs = self.epochs
        if self.epoch < epochs and self.epoch in np.geomspace(1, epochs, _SNAPSHOTS + 1).round():
            self.tracker.take_snapshot(self._model)
        return self.tracker.figures()

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self.epoch,
            "dice": self.rng.bit_generator.state,  # keys as stored checkpoints have them
            "ledger": self.tracker.state(),
            "snapshots": self.tracker.snapshots,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch, self.rng.bit_generator.state = state["epoch"], state["dice"]
        self.tracker.restore(state["ledger"])
        self.tracker.snapshots = state["snapshots"]


class SetSizes(Online):
    """An online method that writes a tree of each size, and keeps the good ones in buffers."""

    # Whether it samples its trees. If not, it takes the likeliest symbol at each step.
    samples: ClassVar[bool]

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self._schedule = SetSizeSettings.of(context.settings)
        self.buffers = Buffers()

    def explore(self, model: Backbone, memory: Memory, ids: Array) -> Explored:
        """Have the first head write one tree of each size for each of the examples `ids`."""
        done = self.epoch / self.epochs
        if self._schedule.follow_budget:
            done = max(done, self.tracker.share_spent)
        warming = done < self._schedule.warm_up
        request = TreeRequest(
            self.symbols,
            *self.space.tree_sizes(ids),
            rng=self.rng,
            greedy=not self.samples,
            no_constants=done < self._schedule.constants_after,
            no_reuse=warming and self.samples,
            set_shapes=warming,
        )
        return model.heads[0].explore_trees(memory, request)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "buffers": self.buffers.state()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.buffers.restore(state["buffers"])
