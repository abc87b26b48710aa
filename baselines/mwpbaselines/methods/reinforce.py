"""REINFORCE (Williams, 1992)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets
from mwpbaselines.methods.online import PolicyGradient
from mwpbaselines.search.space import padded
from mwpbench import RunContext

_BASELINE_DECAY = 0.9


class Reinforce(PolicyGradient):
    """Samples trees and rewards those that give the answer, after any epochs on annotations."""

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self._baseline, self._pretraining = 0.0, 0
        if self.settings["method.pretrain"] == "annotations":
            share, epochs = self.settings["method.pretrain_share"], self.settings["train.epochs"]
            limit = self.settings["decode.max_symbols"]
            written = (self.space.annotation(example) or () for example in examples)
            self._annotations = padded([tree if len(tree) <= limit else () for tree in written])
            self._pretraining = round(share * epochs)

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        if self.epoch < self._pretraining:
            ids = ids[self._annotations[ids].any(1)]
            if len(ids):
                rows, device = np.arange(len(ids)), model.device
                targets = Targets.of(self._annotations[ids], rows, self.symbols, device)
                yield model.loss(model(problems.batch(ids, device)), targets)
        elif self.tracker.attempts_left:
            yield from self._reinforce(model, problems, ids)

    def _reinforce(self, model: Backbone, problems: ProblemTable, ids: Array) -> Iterator[Tensor]:
        """Sample trees, and yield the policy-gradient loss unless none was rewarded."""
        batch = problems.batch(ids, model.device)
        memory = model(batch)
        drawn, rewarded = self.sample(model, memory, ids)
        advantages = rewarded - self._baseline
        if self.settings["method.baseline"] == "average":
            self._baseline += (1 - _BASELINE_DECAY) * float(advantages.mean())
        if rewarded.any() and advantages.any():
            at = np.flatnonzero(advantages)
            targets = Targets.of(drawn.trees[at], drawn.rows[at], self.symbols, model.device)
            weights, allowed = batch.put(advantages[at]), np.isfinite(drawn.logp[at])
            yield self.weighted_loss(model, memory, targets, allowed, weights.type_as)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "baseline": self._baseline}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._baseline = state["baseline"]
