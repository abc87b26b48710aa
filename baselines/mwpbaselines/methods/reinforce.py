"""REINFORCE (Williams, 1992)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.sampling import sample_trees
from mwpbaselines.inputs import END, Array, Examples, ProblemTable, Targets, on_device
from mwpbaselines.methods.online import PolicyGradient
from mwpbaselines.search.space import padded
from mwpbench import RunContext

_BASELINE_DECAY = 0.9


class Reinforce(PolicyGradient):
    """Samples trees and rewards those that give the answer, after any epochs on annotations.

    With `method.draws` it samples freely, and goes on learning from the annotations as well.
    """

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self._baseline, self._pretraining = 0.0, 0
        self._annotations = padded([()] * len(examples))
        if self.settings["method.pretrain"] == "annotations":
            share, epochs = self.settings["method.pretrain_share"], self.settings["train.epochs"]
            limit = self.settings["decode.max_symbols"]
            written = map(self.space.annotation, examples)
            self._annotations = padded([tree if len(tree) <= limit else () for tree in written])
            self._pretraining = round(share * epochs)

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        draws, pretraining = self.settings["method.draws"], self.epoch < self._pretraining
        annotated = (self._annotations[ids, 0] != END) & bool(pretraining or draws)
        exploring = not pretraining and self.tracker.attempts_left >= max(1, draws)
        if not exploring:
            ids, annotated = ids[annotated], annotated[annotated]
        if not len(ids):
            return
        memory, terms = model(problems.batch(ids, model.device)), []
        if len(rows := np.flatnonzero(annotated)):
            targets = Targets.of(self._annotations[ids[rows]], rows, self.symbols, model.device)
            terms.append(model.loss(memory, targets))
        if exploring:
            terms += (self._of_draws if draws else self._of_set_sizes)(model, memory, ids)
        if terms:
            yield torch.stack(terms).sum()

    def _of_draws(self, model: Backbone, memory: Memory, ids: Array) -> Iterator[Tensor]:
        """Yield a loss whose gradient is, on average, that of minus the expected reward.

        The other heads learn from the trees that did better than the baseline.
        """
        draws, head = self.settings["method.draws"], model.heads[0]
        rows = np.arange(min(len(ids), self.tracker.attempts_left // draws)).repeat(draws)
        drawn = sample_trees(head, memory, rows, self.space.longest[ids[rows]], self.rng)
        trees = drawn.trees.cpu().numpy()
        advantages = self._advantages(self.reward(trees, ids[rows]), rows)
        weights = on_device(advantages / len(rows), model.device).type_as(drawn.logp)
        if advantages.any():
            yield -(weights * drawn.logp).sum()
        if model.heads[1:] and len(at := np.flatnonzero(advantages > 0)):
            targets = Targets.of(trees[at], rows[at], self.symbols, model.device)
            others = model.companion_losses(memory, targets, model.force(memory, targets, head))
            yield (weights[on_device(at, model.device)] * others).sum()

    def _of_set_sizes(self, model: Backbone, memory: Memory, ids: Array) -> Iterator[Tensor]:
        """Sample a tree of each size, and yield a loss on them unless none was rewarded."""
        drawn, rewarded = self.sample(model, memory, ids)
        advantages = self._advantages(rewarded, drawn.rows)
        if rewarded.any() and advantages.any():
            at = np.flatnonzero(advantages)
            targets = Targets.of(drawn.trees[at], drawn.rows[at], self.symbols, model.device)
            weights, allowed = on_device(advantages[at], model.device), np.isfinite(drawn.logp[at])
            yield self.weighted_loss(model, memory, targets, allowed, weights.type_as)

    def _advantages(self, rewarded: Array, rows: Array) -> Array:
        """Subtract from each reward a baseline that does not depend on its own sample."""
        if self.settings["method.baseline"] == "others":
            others = np.bincount(rows, rewarded)[rows] - rewarded
            return rewarded - others / np.maximum(1, np.bincount(rows)[rows] - 1)
        advantages = rewarded - self._baseline
        if self.settings["method.baseline"] == "average":
            self._baseline += (1 - _BASELINE_DECAY) * float(advantages.mean())
        return advantages

    def state(self) -> dict[str, Any]:
        return {**super().state(), "baseline": self._baseline}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._baseline = state["baseline"]
