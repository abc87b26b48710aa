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
    problems, units = _problem_variance(per_problem, groups)
    between = [float(system.mean(1).var(ddof=1)) / len(system) for system in systems]
    # Noise in single outcomes is in both of those terms, so it is taken off one.
    variance = problems + max(0.0, sum(between) - sum(map(_residual_variance, systems)))
    spread = problems**2 / max(1, units - 1)
    spread += sum(v**2 / (len(system) - 1) for v, system in zip(between, systems, strict=True))
    return Uncertainty(math.sqrt(variance), max(1.0, variance**2 / spread) if spread else 1.0)


def _problem_variance(values: NDArray[Any], groups: Groups | None) -> tuple[float, int]:
    """The variance of the mean, and the number of independent units behind it."""
    deviations = values - values.mean()
    totals = deviations if groups is None else np.bincount(groups, deviations)
    if len(totals) < 2:
        return 1.0, 1  # one unit tells nothing, and no mean of these values varies more than this
    units = len(totals)
    return float(units / (units - 1) * (totals**2).sum() / len(values) ** 2), units


def _residual_variance(system: Outcomes) -> float:
    seeds, problems = system.shape
    residuals = system - system.mean(1, keepdims=True) - system.mean(0) + system.mean()
    return float((residuals**2).sum()) / ((seeds - 1) * max(1, problems - 1) * seeds * problems)
