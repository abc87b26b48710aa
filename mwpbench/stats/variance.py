"""The uncertainty of a mean over seeds and problems, when both are samples."""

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
    """From (id, group) pairs. A problem without a group is its own."""
    if not any(group for _, group in problems):
        return None
    keys = [f"group {group}" if group else f"id {name}" for name, group in problems]
    return np.unique(keys, return_inverse=True)[1]


@dataclass(frozen=True)
class Uncertainty:
    standard_error: float
    degrees_of_freedom: float

    def quantile(self, probability: float) -> float:
        return float(special.stdtrit(self.degrees_of_freedom, probability)) * self.standard_error

    def interval(self, estimate: float, low: float, high: float) -> tuple[float, float]:
        """At 95%, kept within `low` and `high`."""
        margin = self.quantile(0.975)
        return max(low, estimate - margin), min(high, estimate + margin)


def crossed_uncertainty(
    per_problem: NDArray[Any], systems: Sequence[Outcomes], groups: Groups | None
) -> Uncertainty:
    """For the mean of `per_problem`, which is made from the seed means of `systems`."""
    totals = unit_totals(per_problem, groups)
    seeded = [(*seed_variances(system), len(system)) for system in systems]
    variance, freedom = crossed_variance(
        problem_variance((totals**2).sum(), len(totals), len(per_problem)),
        len(totals),
        sum(between - residual for between, residual, _ in seeded),
        sum(between**2 / (seeds - 1) for between, _, seeds in seeded),
    )
    return Uncertainty(math.sqrt(variance), float(freedom))


def crossed_variance(problems: Any, units: int, excess: Any, spread: Any) -> tuple[Any, Any]:
    """The variance and its degrees of freedom, for numbers or for arrays of them.

    `excess` sums the systems' seed variances less their residual ones, which `problems` holds too.
    `spread` sums each squared seed variance over its degrees of freedom.
    """
    variance = problems + np.maximum(0.0, excess)
    spread = problems**2 / max(1, units - 1) + spread
    return variance, np.maximum(1.0, variance**2 / np.where(spread > 0, spread, np.inf))


def unit_totals(values: NDArray[Any], groups: Groups | None) -> NDArray[Any]:
    """Deviations from the mean, summed over each independent unit."""
    deviations = values - values.mean()
    return deviations if groups is None else np.bincount(groups, deviations)


def problem_variance(squares: Any, units: int, problems: int) -> Any:
    """Of a mean over problems, from the sum of the squared `unit_totals`."""
    if units < 2:
        return np.ones_like(squares)  # one unit tells nothing, and no such mean varies more
    return units / (units - 1) * squares / problems**2


def seed_variances(system: Outcomes) -> tuple[float, float]:
    """Of its mean: from the spread of its seeds, and from the noise of single outcomes."""
    seeds, problems = system.shape
    by_seed = system.mean(1)
    residuals = system - by_seed[:, None] - system.mean(0) + system.mean()
    residual = float((residuals**2).sum()) / ((seeds - 1) * max(1, problems - 1) * seeds * problems)
    return float(by_seed.var(ddof=1)) / seeds, residual
