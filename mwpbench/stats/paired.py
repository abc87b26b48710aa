"""Two systems on the same problems. All tests are two-sided."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from mwpbench.stats.variance import Groups, Outcomes, Uncertainty, crossed_uncertainty

CROSSED_T, MCNEMAR = "crossed-t", "mcnemar"
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Comparison:
    """`delta` is the first system's accuracy less the second's. Nothing here is adjusted.

    `detectable` is the smallest true difference that would be found 80% of the time.
    """

    test: str
    delta: float
    ci: tuple[float, float]
    p: float
    detectable: float


def compare(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """The crossed t-test; or, if either has one seed, McNemar's test on their first seeds."""
    if min(len(first), len(second)) > 1:
        return crossed_t(first, second, groups)
    return mcnemar(first[:1], second[:1], groups)


def crossed_t(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    delta = float(first.mean() - second.mean())
    uncertainty = crossed_uncertainty(first.mean(0) - second.mean(0), [first, second], groups)
    return t_test(CROSSED_T, delta, uncertainty)


def t_test(test: str, delta: float, uncertainty: Uncertainty) -> Comparison:
    p = float(t_p(delta, uncertainty.standard_error, uncertainty.degrees_of_freedom))
    return _comparison(test, delta, p, uncertainty)


def mcnemar(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """Exact, for one seed each. It compares two trained models, not the methods behind them."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    uncertainty = crossed_uncertainty(first.mean(0) - second.mean(0), [], groups)
    return _comparison(
        MCNEMAR, (wins - losses) / first.size, float(sign_p(wins, losses)), uncertainty
    )


def t_p(delta: Any, standard_error: Any, freedom: Any) -> Any:
    """For numbers or arrays. No difference gives 1, and one without any variance gives 0."""
    t = np.abs(delta) / np.maximum(standard_error, 1e-300)
    return np.where(np.abs(delta) < _ROUNDING, 1.0, 2 * special.stdtr(freedom, -t))


def sign_p(wins: Any, losses: Any) -> Any:
    """The exact binomial test, for counts or arrays of them."""
    trials = np.asarray(wins + losses, dtype=np.int64)
    return np.minimum(1.0, 2 * special.bdtr(np.minimum(wins, losses), trials, 0.5))


def _comparison(test: str, delta: float, p: float, uncertainty: Uncertainty) -> Comparison:
    detectable = uncertainty.quantile(0.975) + uncertainty.quantile(0.8)
    return Comparison(test, delta, uncertainty.interval(delta, -1.0, 1.0), p, detectable)
