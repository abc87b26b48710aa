"""Many comparisons at once."""

from collections.abc import Sequence
from itertools import combinations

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


def rank_groups(systems: Sequence[Outcomes], groups: Groups | None = None) -> list[int]:
    """For each system, 1 + how many are significantly better, with Holm over all pairs."""
    pairs = list(combinations(range(len(systems)), 2))
    results = [compare(systems[first], systems[second], groups) for first, second in pairs]
    ranks = [1] * len(systems)
    for (first, second), result, p in zip(
        pairs, results, holm([r.p for r in results]), strict=True
    ):
        if p <= ALPHA:
            ranks[second if result.delta > 0 else first] += 1
    return ranks
