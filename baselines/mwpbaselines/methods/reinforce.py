"""REINFORCE (Williams, 1992)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.sampling import sample_trees
from mwpbaselines.inputs import END, Array, Examples, ProblemTable, Targets, on_device
from mwpbaselines.methods.online import Online
from mwpbaselines.search.space import padded
from mwpbaselines.settings.answers import ReinforceSettings
from mwpbench import RunContext

_BASELINE_DECAY = 0.9


class Reinforce(Online):
    """Samples trees, and rewards those that give the answer.

    Once all of a problem's draws agree, their advantages are zero and it learns no more. A bonus
    for entropy keeps them apart, and fades as training goes on.

    With annotations, it first learns from them alone, and then from both.
    """

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self.settings = ReinforceSettings.of(context.settings)
        self._baseline = 0.0
        self._tally = np.zeros(3)  # this epoch's draws, with their summed rewards and entropies
        self._pretraining_epochs = 0
        self._annotations = padded([()] * len(examples))
        if self.settings.pretrain == "annotations":
            limit = self.decoding.max_symbols
            written = map(self.space.annotation, examples)
            self._annotations = padded([tree if len(tree) <= limit else () for tree in written])
            self._pretraining_epochs = round(self.settings.pretrain_share * self.epochs)

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        annotated = self._annotations[ids, 0] != END
        has_budget = self.tracker.attempts_left >= self.settings.draws
        exploring = self.epoch >= self._pretraining_epochs and has_budget
        if not exploring:
            ids, annotated = ids[annotated], annotated[annotated]
        if not len(ids):
            return
        memory = model(problems.batch(ids, model.device))
        terms = []
        if len(rows := np.flatnonzero(annotated)):
            targets = Targets.of(self._annotations[ids[rows]], rows, self.symbols, model.device)
            terms.append(model.loss(memory, targets))
        if exploring:
            terms += self._of_draws(model, memory, ids, progress)
        if terms:
            yield torch.stack(terms).sum()

    def _of_draws(
        self, model: Backbone, memory: Memory, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """Yield a loss whose gradient is, on average, that of minus the expected reward.

        The bonus for entropy is a term of its own. The other heads learn from the trees that did
        better than the baseline.
        """
        draws = self.settings.draws
        head = model.heads[0]
        rows = np.arange(min(len(ids), self.tracker.attempts_left // draws)).repeat(draws)
        drawn = sample_trees(head, memory, rows, self.space.longest[ids[rows]], self.rng)
        trees = drawn.trees.cpu().numpy()
        rewarded = self.reward(trees, ids[rows])
        self._tally += [len(rows), rewarded.sum(), drawn.entropy.sum().item()]
        advantages = self._advantages(rewarded, rows)
        weights = on_device(advantages / len(rows), model.device).type_as(drawn.logp)
        if advantages.any():
            yield -(weights * drawn.logp).sum()
        if self.settings.entropy:
            yield -self.settings.entropy * (1 - progress) * drawn.entropy.mean()
        if model.heads[1:] and len(at := np.flatnonzero(advantages > 0)):
            targets = Targets.of(trees[at], rows[at], self.symbols, model.device)
            others = model.companion_losses(memory, targets, model.force(memory, targets, head))
            yield (weights[on_device(at, model.device)] * others).sum()

    def _advantages(self, rewarded: Array, rows: Array) -> Array:
        """Say of each draw how much better it did than was to be expected."""
        if self.settings.advantage == "others":
            return self._less_baseline(rewarded, rows)
        mean = (np.bincount(rows, rewarded) / np.bincount(rows))[rows]
        scale = np.sqrt(mean * (1 - mean)) if self.settings.advantage == "grpo" else mean
        return np.divide(rewarded - mean, scale, out=np.zeros(len(rows)), where=scale > 0)

    def _less_baseline(self, rewarded: Array, rows: Array) -> Array:
        """Subtract from each reward a baseline that does not depend on its own sample."""
        if self.settings.baseline == "others":
            others = np.bincount(rows, rewarded)[rows] - rewarded
            return rewarded - others / np.maximum(1, np.bincount(rows)[rows] - 1)
        advantages = rewarded - self._baseline
        if self.settings.baseline == "average":
            self._baseline += (1 - _BASELINE_DECAY) * float(advantages.mean())
        return advantages

    def after_epoch(self) -> dict[str, float]:
        figures = super().after_epoch()
        draws, reward, entropy = self._tally.tolist()
        self._tally = np.zeros(3)
        if draws:
            figures |= {"reward": reward / draws, "entropy": entropy / draws}
        return figures

    def state(self) -> dict[str, Any]:
        return {**super().state(), "baseline": self._baseline, "tally": self._tally}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._baseline = state["baseline"]
        self._tally = np.array(state.get("tally", np.zeros(3)))  # format 1 kept none
