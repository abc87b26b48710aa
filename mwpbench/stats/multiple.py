"""Many comparisons at once."""

from collections.abc import Sequence

from mwpbench.stats.paired import compare
from mwpbench.stats.variance import Groups, Outcomes

ALPHA = 0.05


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for passed, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - passed) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def is_behind_best(system: Outcomes, best: Outcomes, count: int, groups: Groups | None) -> bool:
    """Whether it is significantly below the best of `count` systems.

    The best is picked from the data, so Bonferroni's correction is over all pairs.
    """
    return compare(best, system, groups).p * count * (count - 1) / 2 <= ALPHA
