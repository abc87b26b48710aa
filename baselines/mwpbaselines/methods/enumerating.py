"""ENUM: list every small formula that gives the answer, and let the model choose among them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets
from mwpbaselines.methods.answer_only import AnswerOnly
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import set_up
from mwpbaselines.search.candidates import Candidates, enumerate_all
from mwpbaselines.search.prior import NATS_PER_COST, learn_prior
from mwpbaselines.search.space import SearchSpace
from mwpbaselines.settings.answers import EnumSettings
from mwpbench import Find, RunContext

_MAX_CANDIDATES = 32  # kept per example
_MIN_PRIOR = 1e-4  # re-ranking cannot make up for a lower probability than this
_MIN_IN_LOSS = 0.05  # a candidate less probable than this is left out of the loss
_SCORING_BATCH = 512


def enumerate_formulas(examples: Examples, context: RunContext) -> bytes:
    """The enumeration stage: return every example's candidate formulas, packed. It needs no GPU."""
    # The stage is not given these two, as the enumeration is the same whatever they are.
    unread = {"method.power": False, "method.use_every_number": False}
    space = SearchSpace(examples, {**context.settings, **unread})
    with set_up(replace(context, device="cpu")):
        return pack(enumerate_all(space, context))


class Enumerating(AnswerOnly):
    """Trains on each example's likeliest candidates, and re-ranks the candidates as it learns.

    A model soon memorises its own choices. So an example whose formula is in doubt is held back,
    to be re-ranked by a model that has not trained on it.
    """

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(context)
        self.settings = settings = EnumSettings.of(context.settings)
        self.symbols = SearchSpace(examples, context.settings).symbols
        self._epoch = 0
        work = partial(enumerate_formulas, examples, context)
        found = unpack(context.workspace.stage("enumeration", work))
        self.tracker.restore(found["ledger"])
        self._when, candidates = found["when"], Candidates(**found["candidates"])
        if not len(candidates.owners):
            raise self.found_nothing(examples)
        prior = -NATS_PER_COST * candidates.costs
        if settings.learn_prior:
            prior = learn_prior(candidates, examples, self.symbols)
        self._scores = prior  # before the model has a say, the prior counts in full
        prior = prior * settings.prior_weight
        kept = (candidates.ranks(prior) < _MAX_CANDIDATES) & (
            candidates.softmax(prior) > _MIN_PRIOR
        )
        self._candidates, self._prior = candidates.select(kept), prior[kept]
        self._scores = self._scores[kept]
        self.usable = np.zeros(0, np.int64)
        self._choose_labels(admit_all=not self._rerankings)

    @property
    def _rerankings(self) -> list[int]:
        """The epochs after which candidates are re-ranked. The last one admits every example."""
        epochs = self.epochs
        times = self.settings.rerankings
        last = self.settings.settled_after * epochs
        at = np.linspace(last / 2, last, times + 1)[1:].round().astype(int)
        return sorted({int(epoch) for epoch in at if 0 < epoch < epochs})

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """Yield the negative log marginal likelihood of each problem's candidates, per symbol."""
        self._problems = problems
        rows, at = self._candidates.locate(ids)
        rows, at = rows[self._in_loss[at]], at[self._in_loss[at]]
        batch = problems.batch(ids, model.device)
        memory = model(batch)
        targets = Targets.of(self._candidates.formulas[at], rows, self.symbols, model.device)
        first = model.force(memory, targets, model.heads[0])
        joint = first.chosen.sum(1) + batch.put(self._prior[at]).type_as(first.logp)
        others = batch.put(rows[:, None] != rows)
        posteriors = joint.detach().masked_fill(others, -torch.inf).softmax(1).diagonal()
        labels = first.smoothed(model.heads[0].smoothing).sum(1)
        each = model.companion_losses(memory, targets, first) - labels
        yield (posteriors * each).sum() / (posteriors * first.mask.sum(1)).sum()

    def after_epoch(self) -> dict[str, float]:
        self._epoch += 1
        trained_on = len(self.usable)
        if self._epoch in self._rerankings:
            self.tracker.take_snapshot(self._model)
            self._scores = self._prior + self._model_scores()
            self._choose_labels(admit_all=self._epoch == self._rerankings[-1])
        return {"trained_on": trained_on, "confidence": float(self._confidences.mean())}

    def _choose_labels(self, *, admit_all: bool) -> None:
        """Pick the candidates for the loss, and make the confident examples (or all) usable."""
        candidates = self._candidates
        posteriors, ranks = candidates.softmax(self._scores), candidates.ranks(self._scores)
        best = ranks == 0
        self._in_loss = best | (ranks < self.settings.in_loss) & (posteriors > _MIN_IN_LOSS)
        self._confidences = posteriors[best]
        confident = self._confidences >= min(self.settings.sure, np.median(posteriors[best]))
        self.usable = np.union1d(self.usable, candidates.owners[best][confident | admit_all])

    @torch.no_grad()
    def _model_scores(self) -> Array:
        """Score each candidate by the model's log-probability; 0 if its example has no other."""
        model, problems, candidates = self._model.eval(), self._problems, self._candidates
        sizes, scores = np.bincount(candidates.owners), np.zeros(len(candidates.owners))
        contested = np.flatnonzero(sizes > 1)
        contested = contested[np.argsort(problems.lengths[contested], kind="stable")]
        chunks = np.cumsum(sizes[contested]) // _SCORING_BATCH
        for ids in (contested[chunks == chunk] for chunk in np.unique(chunks)):
            rows, at = candidates.locate(ids)
            targets = Targets.of(candidates.formulas[at], rows, self.symbols, model.device)
            memory = model(problems.batch(ids, model.device))
            scores[at] = model.score(memory, targets).sum(1).cpu().numpy()
        return scores

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self._epoch,
            "beliefs": self._scores,
            "usable": self.usable,
            "seconds": self.tracker.seconds,
            "snapshots": self.tracker.snapshots,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._epoch, self._scores, self.usable = state["epoch"], state["beliefs"], state["usable"]
        self.tracker.seconds = state["seconds"]
        self.tracker.snapshots = state["snapshots"]
        self._choose_labels(admit_all=False)

    def finds(self) -> list[Find]:
        """Report each example's best formula, dated by the end of the example's enumeration."""
        best = self._candidates.select(self._candidates.best(self._scores))
        return [
            Find(
                example=int(example),
                expression=tree,
                attempts=int(self._when[example, 0]),
                seconds=float(self._when[example, 1]),
                confidence=float(self._confidences[row]),
            )
            for row, (example, formula) in enumerate(zip(best.owners, best.formulas, strict=True))
            if (tree := self.symbols.decode(formula.tolist()))
        ]
