"""Standard errors and 95% intervals of an accuracy, with both seeds and problems as samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy  # which loads `special` only once it is used
from numpy.typing import NDArray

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
    of_problems: float = 0.0  # the part of the variance that comes from the choice of problems

    @property
    def detectable(self) -> float:
        """The smallest true difference that a test would find 80% of the time."""
        return self.quantile(0.975) + self.quantile(0.8)

    def quantile(self, probability: float) -> float:
        """The quantile of the estimate's error, by Student's t."""
        return (
            float(scipy.special.stdtrit(self.degrees_of_freedom, probability)) * self.standard_error
        )

    def interval(self, estimate: float, low: float, high: float) -> tuple[float, float]:
        """The 95% interval around an estimate, clipped to `low` and `high`."""
        margin = self.quantile(0.975)
        return max(low, estimate - margin), min(high, estimate + margin)


@dataclass(frozen=True)
class Variance:
    """An estimate of the variance of a mean."""

    value: float
    degrees_of_freedom: float


@dataclass(frozen=True)
class CrossedVariances:
    """What makes the mean of a table vary, if its columns are problems and its rows are runs."""

    problems: Variance
    rows: list[Variance]  # between each system's seeds, or between backbones
    overlap: float  # the noise of single outcomes, which is in both

    @property
    def uncertainty(self) -> Uncertainty:
        of_rows = max(0.0, sum(part.value for part in self.rows) - self.overlap)
        variance = self.problems.value + of_rows
        spread = sum(p.value**2 / p.degrees_of_freedom for p in (self.problems, *self.rows))
        freedom = variance**2 / spread if spread else 0.0  # Satterthwaite's
        return Uncertainty(math.sqrt(variance), max(1.0, freedom), self.problems.value)


def problem_variance(per_problem: NDArray[Any], groups: Groups | None) -> Variance:
    """The variance of a mean over problems. Those of one group count as one sample."""
    deviations = per_problem - per_problem.mean()
    totals = deviations if groups is None else np.bincount(groups, deviations)
    units = len(totals)
    if units == 1:
        return Variance(1.0, 1)  # one unit tells nothing, and no such mean varies more
    squares = float((totals**2).sum())
    return Variance(units / (units - 1) * squares / len(per_problem) ** 2, units - 1)


def row_variance(table: NDArray[Any]) -> Variance:
    """The variance of the mean of a table [rows, problems], as its rows' means show it."""
    rows = len(table)
    return Variance(float(table.mean(1).var(ddof=1)) / rows, rows - 1)


def residual_variance(table: NDArray[Any], groups: Groups | None) -> float:
    """The variance of a table's mean from what neither its rows nor its problems explain."""
    rows, problems = table.shape
    residuals = table - table.mean(1, keepdims=True) - table.mean(0) + table.mean()
    if groups is not None:
        residuals = np.array([np.bincount(groups, row) for row in residuals])
    units = residuals.shape[1]
    squares = float((residuals**2).sum())
    return units / max(1, units - 1) * squares / ((rows - 1) * rows * problems**2)


def crossed_variances(
    per_problem: NDArray[Any], systems: Sequence[NDArray[Any]], groups: Groups | None
) -> CrossedVariances:
    """The variances of the mean of `per_problem`, from both problems and seeds.

    `per_problem` is a system's mean over its seeds, or the difference of two such means. `systems`
    are those of them that have several seeds.
    """
    return CrossedVariances(
        problems=problem_variance(per_problem, groups),
        rows=[row_variance(system) for system in systems],
        overlap=sum(residual_variance(system, None) for system in systems),
    )


def crossed_uncertainty(
    per_problem: NDArray[Any], systems: Sequence[NDArray[Any]], groups: Groups | None
) -> Uncertainty:
    return crossed_variances(per_problem, systems, groups).uncertainty


def difference_uncertainty(
    differences: NDArray[Any], systems: Sequence[NDArray[Any]], groups: Groups | None
) -> Uncertainty:
    """As `crossed_uncertainty`, for two systems' differences on each problem."""
    found = crossed_uncertainty(differences, systems, groups)
    return widened_if_equal(found, differences, groups)


def widened_if_equal(
    found: Uncertainty, differences: NDArray[Any], groups: Groups | None
) -> Uncertainty:
    """Widen the uncertainty of two systems that differ on no problem, as that proves no equality.

    The interval then reaches at least as far as Wilson's, for the share of problems (or groups) on
    which they might.
    """
    if differences.any():
        return found
    reach = wilson_interval(0, len(differences) if groups is None else groups.max() + 1)[1]
    error = reach / float(scipy.special.ndtri(0.975))
    least = Uncertainty(error, math.inf, of_problems=error**2)
    return max(found, least, key=lambda uncertainty: uncertainty.quantile(0.975))


def unpaired_uncertainty(
    samples: Sequence[NDArray[Any]], known_variance: float, size: int | None = None
) -> Uncertainty:
    """Welch's standard error of a difference of means, with a further variance that is known.

    With `size`, it is the error to expect if each sample were that large.
    """
    parts = []
    for sample in samples:
        count = size or len(sample)
        parts.append(Variance(float(sample.var(ddof=1)) / count, count - 1))
    return CrossedVariances(Variance(known_variance, math.inf), parts, 0.0).uncertainty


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
    pull = float(scipy.special.ndtri(0.975)) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin if share else 0.0), (centre + margin if share < 1 else 1.0)
