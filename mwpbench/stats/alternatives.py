"""Significance tests other than the default: those that papers use, and a bootstrap."""

import math
from typing import Any

import numpy as np
import scipy  # which loads `special` only once it is used
from numpy.typing import NDArray

from mwpbench.stats.paired import ALPHA, Comparison, t_test
from mwpbench.stats.variance import Groups, Outcomes, Uncertainty

PAIRED_T, PAIRED_T_SEEDS, PAIRED_T_FOLDS = "paired-t", "paired-t-seeds", "paired-t-folds"
MULTI_BOOTSTRAP, NADEAU_BENGIO = "multi-bootstrap", "nadeau-bengio"

_RESAMPLES = 4000
_WEIGHTS_PER_CHUNK = 2**21


def paired_t(test: str, differences: NDArray[Any], overlap: float = 0.0) -> Comparison:
    """The paired t-test of differences by problem, seed or fold, under the name `test`.

    `overlap` is added to the 1/n in the variance of their mean, if they are not independent.
    """
    count = len(differences)
    variance = float(differences.var(ddof=1)) * (1 / count + overlap) if count > 1 else 1.0
    uncertainty = Uncertainty(math.sqrt(variance), max(1, count - 1))
    return t_test(test, float(differences.mean()), uncertainty)


def nadeau_bengio(first: Outcomes, second: Outcomes, folds: Groups) -> Comparison:
    """The t-test over all folds of a cross-validation, corrected for overlapping training sets."""
    differences = fold_differences(first, second, folds)
    return paired_t(NADEAU_BENGIO, differences, overlap=1 / (len(differences) - 1))


def multi_bootstrap(first: Outcomes, second: Outcomes, groups: Groups | None = None) -> Comparison:
    """A bootstrap test that resamples problems (or groups) jointly, and each system's seeds."""
    rng = np.random.default_rng(0)
    units = np.arange(first.shape[1]) if groups is None else groups
    sizes = np.bincount(units).astype(float)
    solved = [np.stack([np.bincount(units, row) for row in rows], 1) for rows in (first, second)]
    chunk, samples = max(1, _WEIGHTS_PER_CHUNK // len(sizes)), []
    for start in range(0, _RESAMPLES, chunk):
        count = min(chunk, _RESAMPLES - start)
        weights = _resampled(rng, count, len(sizes))
        one, other = (
            (weights @ side * _resampled(rng, count, side.shape[1])).sum(1) / side.shape[1]
            for side in solved
        )
        samples.append((one - other) / (weights @ sizes))
    deltas = np.concatenate(samples)
    tail = min(int((deltas <= 0).sum()), int((deltas >= 0).sum()))
    # The interval ends at the resamples where the p-value would pass ALPHA.
    beyond = int(ALPHA * (_RESAMPLES + 1) / 2) - 1
    low, high = np.sort(deltas)[[beyond, -1 - beyond]].tolist()
    return Comparison(
        MULTI_BOOTSTRAP,
        float(first.mean() - second.mean()),
        (low, high),
        min(1.0, 2 * (tail + 1) / (_RESAMPLES + 1)),
        float(scipy.special.ndtri([0.975, 0.8]).sum() * deltas.std()),
    )


def _resampled(rng: np.random.Generator, count: int, size: int) -> NDArray[np.float64]:
    """Draw `count` resamples of `size` items, as [count, size] how often each item is drawn."""
    draws = rng.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
    return np.bincount(draws.ravel(), minlength=count * size).reshape(count, size).astype(float)


def fold_differences(first: Outcomes, second: Outcomes, folds: Groups) -> NDArray[Any]:
    """Each fold's difference in accuracy, scaled by size so that their mean is the overall one."""
    differences = first.mean(0) - second.mean(0)
    deviations = np.bincount(folds, differences - differences.mean())
    return differences.mean() + deviations / np.bincount(folds).mean()
