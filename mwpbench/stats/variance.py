"""Standard errors and 95% intervals of an accuracy, with both seeds and problems as samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

# [seeds, problems], true where that seed solved that problem.
Outcomes: TypeAlias = NDArray[np.bool_]
# [problems], numbered from 0 without gaps. Problems that share a number are related.
Groups: TypeAlias = NDArray[np.int64]


def numbered_groups(problems: Sequence[tuple[str, str | None]]) -> Groups | None:
    """Number the groups of (id, group) pairs, a lone problem as a group; None if all are lone."""
    if not any(group for _, group in problems):
        return None
    keys = [f"group {group}" if group else f"id {name}" for name, group in problems]
    return np.unique(keys, return_inverse=True)[1]


@dataclass(frozen=True)
class Uncertainty:
    standard_error: float
    degrees_of_freedom: float

    def quantile(self, probability: float) -> float:
        """The quantile of the estimate's error, by Student's t."""
        return float(special.stdtrit(self.degrees_of_freedom, probability)) * self.standard_error

    def interval(self, estimate: float, low: float, high: float) -> tuple[float, float]:
        """The 95% interval around an estimate, clipped to `low` and `high`."""
        margin = self.quantile(0.975)
        return max(low, estimate - margin), min(high, estimate + margin)


def crossed_uncertainty(
    per_problem: NDArray[Any], systems: Sequence[NDArray[Any]], groups: Groups | None
) -> Uncertainty:
    """The standard error of the mean of `per_problem`, from both problems and seeds.

    `per_problem` is a system's mean over its seeds, or the difference of two such means. `systems`
    are those of them that have several seeds. Problems of one group count as one sample.
    """
    deviations = per_problem - per_problem.mean()
    totals = deviations if groups is None else np.bincount(groups, deviations)
    units = len(totals)
    problems = 1.0  # one unit tells nothing, and no such mean varies more
    if units > 1:
        problems = units / (units - 1) * float((totals**2).sum()) / len(per_problem) ** 2
    seeded = [(*_seed_variances(system), len(system)) for system in systems]
    # The noise of single outcomes is in both the problems' and the seeds' variance.
    variance = problems + max(0.0, sum(between - residual for between, residual, _ in seeded))
    spread = problems**2 / max(1, units - 1)
    spread += sum(between**2 / (seeds - 1) for between, _, seeds in seeded)
    return Uncertainty(math.sqrt(variance), max(1.0, variance**2 / spread if spread else 0.0))


def difference_uncertainty(
    differences: NDArray[Any], systems: Sequence[NDArray[Any]], groups: Groups | None
) -> Uncertainty:
    """As `crossed_uncertainty`, for two systems' differences on each problem.

    That they differ on none does not make them equal: the interval then reaches at least as far as
    Wilson's, for the share of problems (or groups) on which they might.
    """
    found = crossed_uncertainty(differences, systems, groups)
    if differences.any():
        return found
    reach = wilson_interval(0, len(differences) if groups is None else groups.max() + 1)[1]
    least = Uncertainty(reach / float(special.ndtri(0.975)), math.inf)
    return max(found, least, key=lambda uncertainty: uncertainty.quantile(0.975))


def unpaired_uncertainty(samples: Sequence[NDArray[Any]], known_variance: float) -> Uncertainty:
    """Welch's standard error of a difference of means, with a further variance that is known."""
    parts = [(float(sample.var(ddof=1)) / len(sample), len(sample) - 1) for sample in samples]
    variance = known_variance + sum(part for part, _ in parts)
    spread = sum(part**2 / freedom for part, freedom in parts)
    return Uncertainty(math.sqrt(variance), variance**2 / spread if spread else math.inf)


def _seed_variances(system: Outcomes) -> tuple[float, float]:
    """Two variances of an accuracy: between seeds, and from the noise of single outcomes."""
    seeds, problems = system.shape
    by_seed = system.mean(1)
    residuals = system - by_seed[:, None] - system.mean(0) + system.mean()
    residual = float((residuals**2).sum()) / ((seeds - 1) * max(1, problems - 1) * seeds * problems)
    return float(by_seed.var(ddof=1)) / seeds, residual


def accuracy_interval(outcomes: Outcomes, groups: Groups | None = None) -> tuple[float, float]:
    """A 95% interval over seeds and problems; Wilson's if there is one seed, or nothing varies.

    Where related problems stand or fall together, Wilson's counts them as that much fewer.
    """
    accuracy, count = float(outcomes.mean()), float(outcomes.shape[1])
    if len(outcomes) == 1 and groups is not None:
        variance = crossed_uncertainty(outcomes.mean(0), [], groups).standard_error ** 2
        worth = accuracy * (1 - accuracy) / variance if variance else count
        count = float(np.clip(worth, groups.max() + 1, count))
    elif len(outcomes) > 1:
        uncertainty = crossed_uncertainty(outcomes.mean(0), [outcomes], groups)
        if uncertainty.standard_error:
            return uncertainty.interval(accuracy, 0.0, 1.0)
    return wilson_interval(accuracy, count)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    pull = float(special.ndtri(0.975)) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin if share else 0.0), (centre + margin if share < 1 else 1.0)
