"""The bases of REINFORCE, MAPO and LBF, in which the backbone searches while it is trained."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored, TreeRequest
from mwpbaselines.inputs import Array, Examples, Targets, Vocabulary, on_device
from mwpbaselines.methods.answer_only import AnswerOnly
from mwpbaselines.search.buffers import Buffers
from mwpbaselines.search.space import SearchSpace, unpadded
from mwpbench import RunContext

_SNAPSHOTS = 5  # at most, at epochs that grow geometrically


class Online(AnswerOnly):
    """An answer-only method that has the backbone write trees for every batch."""

    # Whether it samples its trees. If not, it takes the likeliest symbol at each step.
    samples: ClassVar[bool]

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(context)
        self.space = SearchSpace(examples, context.settings)
        self.symbols, self.usable = self.space.symbols, self.space.searchable
        self.buffers = Buffers()  # REINFORCE leaves them empty
        self.rng = np.random.default_rng(context.seed)
        self.epoch = 0

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        super().attach(model, vocabulary)
        self.tracker.seconds = 0

    def explore(self, model: Backbone, memory: Memory, ids: Array) -> Explored:
        """Have the first head write one tree of each size for each of the examples `ids`."""
        done = self.epoch / self.settings["train.epochs"]
        warming = done < self.settings["method.warm_up"]
        request = TreeRequest(
            self.symbols,
            *self.space.tree_sizes(ids),
            rng=self.rng,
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
            self.tracker.take_snapshot(self._model)
        return self.tracker.figures()

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self.epoch,
            "dice": self.rng.bit_generator.state,  # keys as stored checkpoints have them
            "ledger": self.tracker.state(),
            "snapshots": self.tracker.snapshots,
            "buffers": self.buffers.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch, self.rng.bit_generator.state = state["epoch"], state["dice"]
        self.tracker.restore(state["ledger"])
        self.tracker.snapshots = state["snapshots"]
        self.buffers.restore(state["buffers"])


class PolicyGradient(Online):
    """An online method that samples trees, and raises the likelihood of the rewarded ones."""

    samples = True

    def sample(self, model: Backbone, memory: Memory, ids: Array) -> tuple[Explored, Array]:
        """Sample trees as far as the budget allows. Return them, and which give their answer."""
        drawn, kept = self.explore(model, memory, ids), slice(self.tracker.attempts_left)
        drawn = Explored(drawn.rows[kept], drawn.trees[kept], drawn.logp[kept])
        return drawn, self.reward(drawn.trees, ids[drawn.rows])

    def reward(self, trees: Array, examples: Array) -> Array:
        """Test which trees give their example's answer. Each is an attempt, even an empty one."""
        rewarded = np.count_nonzero(trees, axis=1) > 0
        rewarded[rewarded] = self.space.hits(trees[rewarded], examples[rewarded])
        for at in np.flatnonzero(rewarded).tolist():
            self.tracker.record(examples[at], unpadded(trees[at]), after=at + 1)
        self.tracker.attempts += len(rewarded)
        return rewarded

    def weighted_loss(
        self,
        model: Backbone,
        memory: Memory,
        targets: Targets,
        allowed: Array,
        weigh: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """Compute -Σ w log π(y) per problem, where `weigh` gives the constants w from log π.

        `allowed` [R, T, V] is what exploring could have written. The other heads learn from the
        trees with a positive weight.
        """
        first = model.force(memory, targets, model.heads[0])
        masked = self.settings["method.likelihood"] == "masked"
        policy = first.within(on_device(allowed, model.device)) if masked else first
        logp = policy.chosen.sum(1)
        weights = weigh(logp.detach())
        others = model.companion_losses(memory, targets, first)
        return (weights.clamp(min=0) * others - weights * logp).sum() / len(memory.states)
