"""ENUM: list every small formula that gives the answer, and let the model choose among them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets, Vocabulary
from mwpbaselines.methods.searching import Searching
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import set_up
from mwpbaselines.search.candidates import Candidates, enumerate_all
from mwpbaselines.search.prior import NATS_A_COST, learn_prior
from mwpbaselines.search.space import Space
from mwpbench import Find, RunContext

_RERANKED = 32
_OUT_OF_REACH = 1e-4  # a share under the prior that no re-ranking makes up for
_WORTH_A_STEP = 0.05
_RERANKED_AT_ONCE = 512


def enumerate_formulas(examples: Examples, context: RunContext) -> bytes:
    """The enumeration stage: return every example's candidate formulas, packed. It needs no GPU."""
    with set_up(replace(context, device="cpu")):
        return pack(enumerate_all(Space(examples, context.settings), context))


class Enumerating(Searching):
    """A model soon learns its own choices by heart. So an example whose formula is in doubt waits,
    and is re-ranked by a model that has not trained on it.
    """

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(context)
        settings, work = context.settings, partial(enumerate_formulas, examples, context)
        self.symbols, self._epoch = Space(examples, settings).symbols, 0
        found = unpack(context.workspace.stage("enumeration", work))
        self.ledger.restore(found["ledger"])
        self._when, candidates = found["when"], Candidates(**found["candidates"])
        if not len(candidates.owners):
            raise self.found_nothing(examples)
        prior = -NATS_A_COST * candidates.costs
        if settings["method.learn_prior"]:
            prior = learn_prior(candidates, examples, self.symbols)
        self._beliefs = prior  # before the model has a say, the prior counts in full
        prior = prior * settings["method.prior_weight"]
        kept = (candidates.ranks(prior) < _RERANKED) & (candidates.shares(prior) > _OUT_OF_REACH)
        self._candidates, self._prior = candidates.select(kept), prior[kept]
        self._beliefs = self._beliefs[kept]
        self.usable = np.zeros(0, np.int64)
        self._admit(everyone=not self._rerankings)

    @property
    def _rerankings(self) -> list[int]:
        """The epochs after which they come. After the last, nothing waits."""
        epochs, times = self.settings["train.epochs"], self.settings["method.rerankings"]
        last = self.settings["method.settled_after"] * epochs
        at = np.linspace(last / 2, last, times + 1)[1:].round().astype(int)
        return sorted({int(epoch) for epoch in at if 0 < epoch < epochs})

    def for_teacher(self) -> None:
        """The labels are settled only as the model itself learns."""

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        self._model = model

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """Minus the log of the summed probability of a problem's best few, for each symbol."""
        self._problems = problems
        rows, at = self._candidates.of(ids)
        rows, at = rows[self._in_loss[at]], at[self._in_loss[at]]
        batch = problems.batch(ids, model.device)
        memory = model(batch)
        targets = Targets.of(self._candidates.formulas[at], rows, self.symbols, model.device)
        first = model.force(memory, targets, model.heads[0])
        joint = first.chosen.sum(1) + batch.put(self._prior[at]).type_as(first.logp)
        others = batch.put(rows[:, None] != rows)
        shares = joint.detach().masked_fill(others, -torch.inf).softmax(1).diagonal()
        each = model.companion_losses(memory, targets, first) - first.chosen.sum(1)
        yield (shares * each).sum() / (shares * first.mask.sum(1)).sum()

    def after_epoch(self) -> dict[str, float]:
        self._epoch += 1
        trained_on = len(self.usable)
        if self._epoch in self._rerankings:
            self.snapshots.take(self._model, self.ledger)
            self._beliefs = self._prior + self._model_scores()
            self._admit(everyone=self._epoch == self._rerankings[-1])
        return {"trained_on": trained_on, "confidence": float(self._confidences.mean())}

    def _admit(self, *, everyone: bool) -> None:
        candidates = self._candidates
        shares, ranks = candidates.shares(self._beliefs), candidates.ranks(self._beliefs)
        best = ranks == 0
        self._in_loss = best | (ranks < self.settings["method.in_loss"]) & (shares > _WORTH_A_STEP)
        self._confidences = shares[best]
        sure = self._confidences >= min(self.settings["method.sure"], np.median(shares[best]))
        self.usable = np.union1d(self.usable, candidates.owners[best][sure | everyone])

    @torch.no_grad()
    def _model_scores(self) -> Array:
        """Each candidate's log-probability, and 0 for one that has no rival."""
        model, problems, candidates = self._model.eval(), self._problems, self._candidates
        sizes, scores = np.bincount(candidates.owners), np.zeros(len(candidates.owners))
        contested = np.flatnonzero(sizes > 1)
        contested = contested[np.argsort(problems.lengths[contested], kind="stable")]
        chunks = np.cumsum(sizes[contested]) // _RERANKED_AT_ONCE
        for ids in (contested[chunks == chunk] for chunk in np.unique(chunks)):
            rows, at = candidates.of(ids)
            targets = Targets.of(candidates.formulas[at], rows, self.symbols, model.device)
            memory = model(problems.batch(ids, model.device))
            scores[at] = model.score(memory, targets).sum(1).cpu().numpy()
        return scores

    def state(self) -> dict[str, Any]:
        return {
            "epoch": self._epoch,
            "beliefs": self._beliefs,
            "usable": self.usable,
            "seconds": self.ledger.seconds,
            "snapshots": self.snapshots.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._epoch, self._beliefs, self.usable = state["epoch"], state["beliefs"], state["usable"]
        self.ledger.seconds = state["seconds"]
        self.snapshots.restore(state["snapshots"])
        self._admit(everyone=False)

    def finds(self) -> list[Find]:
        """Only the formulas settled on, each dated by the end of its enumeration."""
        best = self._candidates.select(self._candidates.best(self._beliefs))
        return [
            Find(
                example=int(example),
                expression=tree,
                attempts=int(self._when[example, 0]),
                seconds=float(self._when[example, 1]),
                confidence=float(share),
            )
            for example, formula, share in zip(
                best.owners, best.formulas, self._confidences, strict=True
            )
            if (tree := self.symbols.decode(formula.tolist()))
        ]
