"""Two-sided tests of two systems on the same problems, and corrections for many comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import scipy  # which loads `special` only once it is used

from mwpbench.stats.signs import SignNoise
from mwpbench.stats.variance import (
    Groups,
    Outcomes,
    Uncertainty,
    difference_uncertainty,
    wilson_interval,
)

ALPHA = 0.05
CROSSED_T, MCNEMAR = "crossed-t", "mcnemar"
_ROUNDING = 1e-14
_DETECTABLE_OVER_MARGIN = 1 + NormalDist().inv_cdf(0.8) / NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Comparison:
    """A test's result, not adjusted for other comparisons.

    Its interval leaves out 0 exactly when its p-value is at most ALPHA.
    """

    test: str  # its name
    delta: float  # the first system's accuracy minus the second's
    ci: tuple[float, float]  # the 95% interval of delta
    p: float
    detectable: float  # the smallest true difference that would be found 80% of the time


def compare(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """Run the default test: the crossed t-test, or McNemar's if both systems have one seed."""
    return (mcnemar if len(first) == len(second) == 1 else crossed_t)(first, second, groups)


def crossed_t(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """The t-test that takes both the problems and the seeds as samples."""
    delta = float(first.mean() - second.mean())
    seeded = [system for system in (first, second) if len(system) > 1]
    uncertainty = difference_uncertainty(first.mean(0) - second.mean(0), seeded, groups)
    return t_test(CROSSED_T, delta, uncertainty)


def paired_change(after: Outcomes, before: Outcomes, groups: Groups | None) -> Comparison:
    """The crossed t-test for the same models on two versions of each problem: seeds are paired."""
    change = after.astype(int) - before
    seeded = [change] if len(change) > 1 else []
    return t_test(
        CROSSED_T, float(change.mean()), difference_uncertainty(change.mean(0), seeded, groups)
    )


def t_test(test: str, delta: float, uncertainty: Uncertainty) -> Comparison:
    """Test `delta` against 0. No difference gives p = 1, and one without variance gives p = 0."""
    p = 1.0
    if abs(delta) < _ROUNDING:
        delta = 0.0
    else:
        t = abs(delta) / max(uncertainty.standard_error, 1e-300)
        p = 2 * float(scipy.special.stdtr(uncertainty.degrees_of_freedom, -t))
    detectable = min(1.0, uncertainty.detectable)
    return Comparison(test, delta, uncertainty.interval(delta, -1.0, 1.0), p, detectable)


def mcnemar(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """McNemar's exact test, for one seed each. It compares two sets of predictions, not methods.

    If the two are equally good, each group of problems is as likely to favour one as the other.
    The p-value and the interval are both read from the noise that this makes.
    """
    differences = first[0].astype(int) - second[0]
    count = len(differences)
    leads = differences if groups is None else np.bincount(groups, differences).astype(int)
    noise = SignNoise(leads)
    delta = int(leads.sum()) / count
    margin = noise.critical(ALPHA) / count
    if noise.p_value(noise.most) > ALPHA:  # so few differ that no lead could be significant
        margin = max(margin, wilson_interval(0, len(leads))[1])
    return Comparison(
        MCNEMAR,
        delta,
        ci=(max(-1.0, delta - margin), min(1.0, delta + margin)),
        p=noise.p_value(int(leads.sum())),
        detectable=min(1.0, margin * _DETECTABLE_OVER_MARGIN),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for passed, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - passed) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def is_behind_best(system: Outcomes, best: Outcomes, count: int, groups: Groups | None) -> bool:
    """Whether a system is significantly below the best of `count` systems.

    The best is picked from the data, so Bonferroni's correction is over all pairs.
    """
    return compare(best, system, groups).p * count * (count - 1) / 2 <= ALPHA
