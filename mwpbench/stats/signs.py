"""The exact noise of a sum whose terms are each as likely to be positive as negative."""

from typing import Any

import numpy as np
import scipy  # which loads `special` only once it is used
from numpy.typing import NDArray


class SignNoise:
    """The distribution of the sum of these whole numbers, if a coin gave each its sign.

    Where all are 1, -1 or 0 it is binomial, as in McNemar's exact test.
    """

    def __init__(self, terms: NDArray[Any]) -> None:
        sizes, counts = np.unique(np.abs(terms[terms != 0]), return_counts=True)
        self.most = int(sizes @ counts)  # the sum if all are positive
        # The chances of what the positive terms add up to, from `least` upwards.
        chances = np.ones(1)
        least = 0
        for size, count in zip(sizes.tolist(), counts.tolist(), strict=True):
            chances = _with_terms(chances, size, count)
            possible = np.flatnonzero(chances)  # the far tails are too small for a float
            least += int(possible[0])
            chances = chances[possible[0] : possible[-1] + 1]
        self._sums = 2 * (least + np.arange(len(chances))) - self.most
        self._at_most = np.cumsum(chances)  # the chance of each sum or a lower one

    def p_value(self, observed: int) -> float:
        """The chance of a sum that is at least this far from 0."""
        as_low = int(np.searchsorted(self._sums, -abs(observed), "right"))
        return min(1.0, 2 * float(self._at_most[as_low - 1])) if as_low else 0.0

    def critical(self, alpha: float) -> int:
        """The largest sum whose p-value is above `alpha`."""
        return -int(self._sums[np.argmax(2 * self._at_most > alpha)])


def _with_terms(chances: NDArray[Any], size: int, count: int) -> NDArray[Any]:
    """The chances of each total, once `count` more terms each add `size` or nothing."""
    heads = np.arange(count + 1)
    ways = (
        scipy.special.gammaln(count + 1)
        - scipy.special.gammaln(heads + 1)
        - scipy.special.gammaln(heads[::-1] + 1)
    )
    binomial = np.exp(ways - count * np.log(2))
    result = np.zeros(len(chances) + size * count)
    for head in np.flatnonzero(binomial):
        result[size * head : size * head + len(chances)] += binomial[head] * chances
    return result
