"""Many comparisons at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mwpbench.stats.paired import sign_p, t_p
from mwpbench.stats.variance import (
    Groups,
    Outcomes,
    crossed_variance,
    problem_variance,
    seed_variances,
    unit_totals,
)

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
    first, second = np.triu_indices(len(systems), 1)
    delta, p = all_pairs(systems, groups)
    significant = np.array(holm(p[first, second].tolist())) <= ALPHA
    losers = np.where(delta[first, second] > 0, second, first)[significant]
    return (1 + np.bincount(losers, minlength=len(systems))).tolist()


def all_pairs(
    systems: Sequence[Outcomes], groups: Groups | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The `delta` and `p` that `compare` gives each pair, as tables, from two matrix products."""
    seeds = np.array([len(system) for system in systems])
    means = np.array([system.mean() for system in systems])
    totals = np.stack([unit_totals(system.mean(0), groups) for system in systems])
    products, units = totals @ totals.T, totals.shape[1]
    squares = (_pair_sums(products.diagonal()) - 2 * products).clip(min=0)
    between, residual = np.array([seed_variances(s) if len(s) > 1 else (0, 0) for s in systems]).T
    variance, freedom = crossed_variance(
        problem_variance(squares, units, systems[0].shape[1]),
        units,
        _pair_sums(between - residual),
        _pair_sums(between**2 / (seeds - 1).clip(min=1)),
    )
    delta = means[:, None] - means

    firsts = np.stack([system[0] for system in systems]).astype(float)
    wins = firsts @ (1 - firsts).T
    one_seed = np.minimum.outer(seeds, seeds) == 1
    return (
        np.where(one_seed, (wins - wins.T) / firsts.shape[1], delta),
        np.where(one_seed, sign_p(wins, wins.T), t_p(delta, np.sqrt(variance), freedom)),
    )


def _pair_sums(values: NDArray[Any]) -> NDArray[Any]:
    return values[:, None] + values
