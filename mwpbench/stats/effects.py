"""The mean difference of several pairs of systems, and the seeds that it takes to detect one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import scipy  # which loads `special` only once it is used
from numpy.typing import NDArray

from mwpbench.stats.variance import (
    CrossedVariances,
    Groups,
    Uncertainty,
    Variance,
    crossed_variances,
    problem_variance,
    residual_variance,
    row_variance,
    widened_if_equal,
)

MOST_SEEDS = 1000  # what this many cannot detect, the test set is too small for
# So few pairs often agree by chance, and Satterthwaite's rule then claims too much.
_FEW_PAIRS = (2, 3)


@dataclass(frozen=True, eq=False)
class PairedSystems:
    """Pairs of systems on the same problems, such as two methods under each of several backbones.

    Several pairs are taken as a sample, crossed with the problems. The noise of seeds is then part
    of how the pairs differ, so one seed each is enough. A single pair gets the crossed t-test.
    """

    pairs: Sequence[tuple[NDArray[Any], NDArray[Any]]]  # each system's outcomes, [seeds, problems]
    groups: Groups | None

    @cached_property
    def differences(self) -> NDArray[Any]:
        """The first system's mean over its seeds less the second's, [pairs, problems]."""
        return np.array([first.mean(0) - second.mean(0) for first, second in self.pairs])

    @property
    def delta(self) -> float:
        return float(self.differences.mean())

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return self._combined(self._variances)

    @property
    def knows_seed_noise(self) -> bool:
        return bool(self._seeded)

    def uncertainty_with(self, seeds: int) -> Uncertainty:
        """The uncertainty to expect if every system had this many seeds.

        More seeds shrink the noise of training alone: what comes of the choice of problems and of
        pairs stays. Of a single pair, a system with one row is a file, which has no such noise.
        """
        now = self._variances
        # The mean over pairs gives each system's variance this weight.
        weight = 1 / len(self.pairs) ** 2
        systems = self._seeded
        between, within = self._noise_of_one_seed
        if len(self.pairs) > 1:  # those with one seed are taken to be as noisy as the others
            systems = self._systems
            between = [fmean(between)] * len(systems)
            within = [fmean(within)] * len(systems)

        def rescaled(total: float, of_one_seed: list[float]) -> float:
            both = zip(of_one_seed, systems, strict=True)
            noise_now = weight * sum(noise / len(system) for noise, system in both)
            return max(0.0, total - noise_now) + weight * sum(of_one_seed) / seeds

        problems = Variance(rescaled(now.problems.value, within), now.problems.degrees_of_freedom)
        if len(self.pairs) > 1:
            rows = [Variance(rescaled(now.rows[0].value, between), len(self.pairs) - 1)]
        else:
            rows = [Variance(noise / seeds, seeds - 1) for noise in between]
        return self._combined(CrossedVariances(problems, rows, rescaled(now.overlap, within)))

    def _combined(self, variances: CrossedVariances) -> Uncertainty:
        found = variances.uncertainty
        if len(self.pairs) in _FEW_PAIRS:
            found = replace(found, degrees_of_freedom=len(self.pairs) - 1)
        return widened_if_equal(found, abs(self.differences).sum(0), self.groups)

    @property
    def _systems(self) -> list[NDArray[Any]]:
        return [system for pair in self.pairs for system in pair]

    @property
    def _seeded(self) -> list[NDArray[Any]]:
        return [system for system in self._systems if len(system) > 1]

    @cached_property
    def _noise_of_one_seed(self) -> tuple[list[float], list[float]]:
        """For each system with several seeds: one run's variance, and its single outcomes' part."""
        between = [row_variance(system).value * len(system) for system in self._seeded]
        within = [residual_variance(system, self.groups) * len(system) for system in self._seeded]
        return between, within

    @cached_property
    def _variances(self) -> CrossedVariances:
        if len(self.pairs) == 1:
            return crossed_variances(self.differences[0], self._seeded, self.groups)
        return CrossedVariances(
            problems=problem_variance(self.differences.mean(0), self.groups),
            rows=[row_variance(self.differences)],
            overlap=residual_variance(self.differences, self.groups),
        )


def uncertainty_of_mean(parts: Sequence[Uncertainty]) -> Uncertainty:
    """The uncertainty of the plain mean of effects on separate test sets.

    Their problems are independent samples, but they share their backbones. To be safe, the errors
    that come from those are taken to go together fully.
    """
    count = len(parts)
    of_problems = sum(part.of_problems for part in parts) / count**2
    rests = (max(0.0, part.standard_error**2 - part.of_problems) for part in parts)
    of_runs = fmean(map(math.sqrt, rests)) ** 2
    return Uncertainty(math.sqrt(of_problems + of_runs), _mean_freedom(parts), of_problems)


def _mean_freedom(parts: Sequence[Uncertainty]) -> float:
    """The degrees of freedom whose t quantile is the parts' mean, weighted by their errors."""
    freedoms = [part.degrees_of_freedom for part in parts]
    errors = sum(part.standard_error for part in parts)
    if not errors or len(set(freedoms)) == 1:
        return min(freedoms)
    quantile = sum(part.quantile(0.975) for part in parts) / errors
    return float(np.clip(scipy.special.stdtridf(0.975, quantile), min(freedoms), max(freedoms)))


def seeds_to_detect(
    difference: float, uncertainty_with: Callable[[int], Uncertainty]
) -> int | None:
    """The fewest seeds that would find a true difference 80% of the time; None if none would."""
    if uncertainty_with(MOST_SEEDS).detectable > abs(difference):
        return None
    counts = range(2, MOST_SEEDS + 1)
    return next(seeds for seeds in counts if uncertainty_with(seeds).detectable <= abs(difference))
