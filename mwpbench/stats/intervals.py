"""95% intervals for one system's accuracy."""

import math

from scipy import special

from mwpbench.stats.variance import Groups, Outcomes, crossed_uncertainty


def accuracy_interval(outcomes: Outcomes, groups: Groups | None = None) -> tuple[float, float]:
    """Over seeds and problems; Wilson's where there is one seed, or nothing varies."""
    accuracy = float(outcomes.mean())
    if len(outcomes) > 1:
        uncertainty = crossed_uncertainty(outcomes.mean(0), [outcomes], groups)
        if uncertainty.standard_error:
            return uncertainty.interval(accuracy, 0.0, 1.0)
    return wilson_interval(accuracy, outcomes.shape[1])


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    pull = float(special.ndtri(0.975)) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin if share else 0.0), (centre + margin if share < 1 else 1.0)
