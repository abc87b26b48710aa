"""Two systems on the same problems. All tests are two-sided."""

from dataclasses import dataclass

from scipy import special

from mwpbench.stats.variance import Groups, Outcomes, Uncertainty, crossed_uncertainty

CROSSED_T, MCNEMAR = "crossed-t", "mcnemar"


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
    if not delta:
        p = 1.0
    elif not uncertainty.standard_error:
        p = 0.0
    else:
        t = abs(delta) / uncertainty.standard_error
        p = 2 * float(special.stdtr(uncertainty.degrees_of_freedom, -t))
    return _comparison(CROSSED_T, delta, p, uncertainty)


def mcnemar(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """Exact, for one seed each. It compares two trained models, not the methods behind them."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    tail = float(special.bdtr(min(wins, losses), wins + losses, 0.5)) if wins + losses else 1.0
    uncertainty = crossed_uncertainty(first.mean(0) - second.mean(0), [], groups)
    return _comparison(MCNEMAR, (wins - losses) / first.size, min(1.0, 2 * tail), uncertainty)


def _comparison(test: str, delta: float, p: float, uncertainty: Uncertainty) -> Comparison:
    detectable = uncertainty.quantile(0.975) + uncertainty.quantile(0.8)
    return Comparison(test, delta, uncertainty.interval(delta, -1.0, 1.0), p, detectable)
