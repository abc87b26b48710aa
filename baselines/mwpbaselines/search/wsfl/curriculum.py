"""WSFL's curriculum."""

import math
from typing import Any

import numpy as np

from mwpbaselines.inputs import Array

_LEAST_CHANCE_OF_NEW = 0.1


class Curriculum:
    """Picks the templates to search: new ones shortest first, more rarely the more are unsolved.

    An unsolved one waits until the policy has been trained again, as its search would otherwise
    only repeat itself. `most_tries` is 0 for no limit.
    """

    def __init__(self, lengths: Array, most_tries: int) -> None:
        self._lengths, self._most_tries = lengths, most_tries or math.inf
        self._tries = np.zeros(len(lengths), dtype=np.int64)
        self._waiting = np.zeros(len(lengths), dtype=bool)

    def draw(self, count: int, solved: Array, rng: np.random.Generator) -> Array:
        """Pick up to `count` different templates, or none if nothing is left to try."""
        failed = (self._tries > 0) & ~solved
        new = np.flatnonzero((self._tries == 0) & ~solved)
        again = np.flatnonzero(failed & ~self._waiting & (self._tries < self._most_tries))
        chance = max(math.exp(-failed.sum() / (solved.sum() + 1)), _LEAST_CHANCE_OF_NEW)
        retries = min(max(count - rng.binomial(count, chance), count - len(new)), len(again))
        drawn = new[np.argsort(self._lengths[new], kind="stable")][: count - retries]
        if retries:
            weights = 1 / (np.sqrt(self._lengths[again]) * self._tries[again])
            retried = rng.choice(again, retries, replace=False, p=weights / weights.sum())
            drawn = np.append(drawn, retried)
        self._tries[drawn] += 1
        self._waiting[drawn] = True
        return drawn

    def policy_changed(self) -> None:
        self._waiting[:] = False

    def state(self) -> dict[str, Any]:
        return {"tries": self._tries, "waiting": self._waiting}

    def restore(self, state: dict[str, Any]) -> None:
        self._tries, self._waiting = state["tries"], state["waiting"]
