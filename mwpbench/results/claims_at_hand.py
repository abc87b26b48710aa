"""What the runs at hand say of a claim, whatever their settings: never the paper's verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from statistics import fmean

import numpy as np

from mwpbench.results.boards import Board
from mwpbench.results.claims import Evidence, samples_of
from mwpbench.results.effects import Effect, breadth
from mwpbench.results.papers import Claim
from mwpbench.results.published import POLICY, published_pair
from mwpbench.stats.effects import seeds_to_detect
from mwpbench.stats.variance import Uncertainty, unpaired_uncertainty

SUPPORTED, SMALLER = "supported", "smaller than published"
CONTRADICTED, UNDECIDED = "contradicted", "undecided"


@dataclass(frozen=True)
class Noise:
    """How sure a difference is, and how sure it would be with a number of seeds, if known."""

    now: Uncertainty | None
    with_seeds: Callable[[int], Uncertainty] | None = None


@dataclass(frozen=True)
class ClaimAtHand:
    """A claim, measured on one board. All figures are shares, from 0 to 1."""

    claim: Claim
    evidence: list[Evidence]  # one for each backbone
    noise: Noise

    @property
    def board(self) -> Board:
        return self.evidence[0].board

    @property
    def values(self) -> tuple[float, float]:
        """The means of its two terms."""
        firsts, seconds = zip(*(entry.values for entry in self.evidence), strict=True)
        return fmean(firsts), fmean(seconds)

    @property
    def difference(self) -> float:
        first, second = self.values
        return first - self.claim.times * second

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.noise.now.interval(self.difference, -1.0, 1.0) if self.noise.now else None

    @property
    def published(self) -> float | None:
        """The paper's difference, if it has one for each of these backbones."""
        metrics = {"score": self.board.info.metric, "policy": POLICY}
        first, second = (metrics.get(t.measure, "") for t in (self.claim.first, self.claim.second))
        pairs = [published_pair(entry.cells, (first, second)) for entry in self.evidence]
        differences = [pair[0] - self.claim.times * pair[1] for pair in pairs if pair]
        return fmean(differences) if len(differences) == len(pairs) else None

    @property
    def breadth(self) -> str:
        pairs = [entry.cells for entry in self.evidence]
        return breadth(pairs, "backbone", [len(cell.seeds) for pair in pairs for cell in pair])

    @property
    def verdict(self) -> str:
        if not self.interval:
            return UNDECIDED
        low, high = self.interval
        above, below = self.claim.above / 100, self.claim.below / 100
        if high < above or below < low:
            return CONTRADICTED
        if self.published is not None and np.isinf(below) and high < self.published:
            return SMALLER
        if above < low and high < below:
            return SUPPORTED
        return UNDECIDED

    @property
    def expects_published(self) -> bool:
        """Whether `seeds_needed` takes the true difference to be the paper's, rather than ours."""
        return self.published is not None and self.published > self.claim.above / 100

    @property
    def seeds_needed(self) -> int | None:
        """The seeds that would decide it 80% of the time; None if none would, or unknown."""
        if not self.noise.with_seeds:
            return None
        expected = self.difference
        if self.expects_published and self.published is not None:
            expected = self.published
        margin = min(abs(expected - bound / 100) for bound in (self.claim.above, self.claim.below))
        return seeds_to_detect(margin, self.noise.with_seeds)


def claim_at_hand(claim: Claim, evidence: list[Evidence]) -> list[ClaimAtHand]:
    """Measure a claim on each board that has evidence for it."""
    by_board = (list(entries) for _, entries in groupby(evidence, key=lambda entry: entry.board))
    counted = (_counted(claim, entries) for entries in by_board)
    return [ClaimAtHand(claim, entries, _noise(claim, entries)) for entries in counted]


def _counted(claim: Claim, entries: list[Evidence]) -> list[Evidence]:
    """The backbones that the claim is made for, or if none of those has runs, the others."""
    dataset = entries[0].board.info.dataset
    # On a related dataset, a backbone counts if the claim is made for it on all its own.
    lists = [claim.where[dataset]] if dataset in claim.where else claim.where.values()
    named = [e for e in entries if all(e.cells[0].info.backbone in names for names in lists)]
    counted = named or entries
    # What a search measures is the same under all the backbones that share it.
    is_of_search = not claim.is_about_scores and counted[0].cells[0].presentation.has_policy
    return counted[:1] if is_of_search else counted


def _noise(claim: Claim, entries: list[Evidence]) -> Noise:
    board = entries[0].board
    if claim.is_about_scores:
        pairs = [entry.cells for entry in entries]
        effect = Effect(board, pairs, "backbone", board.info.metric, times=claim.times)
        if effect.uncertainty and effect.systems.knows_seed_noise:
            return Noise(effect.uncertainty, effect.systems.uncertainty_with)
        return Noise(effect.uncertainty)
    samples, sampling = samples_of(claim, board, entries[0].cells)
    if len(entries) > 1:
        by_backbone = [entry.values[0] - claim.times * entry.values[1] for entry in entries]
        return Noise(unpaired_uncertainty([np.array(by_backbone)], sampling))
    if min(map(len, samples)) == 1:
        return Noise(None)
    with_seeds = partial(unpaired_uncertainty, samples, sampling)
    return Noise(with_seeds(), with_seeds)
