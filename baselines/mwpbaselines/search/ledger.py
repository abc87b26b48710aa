"""A search's account: the attempts that it has made of its budget, its time, and its finds."""

import time
from typing import Any

import numpy as np

from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.compiling import compiling_seconds
from mwpbaselines.search.space import Formula, padded, unpadded
from mwpbench import Find


class Ledger:
    """An attempt is one formula executed on one problem, or on all those of one template."""

    def __init__(self, budget: int) -> None:
        self.attempts = 0
        self._budget = budget
        self._origin = _clock()
        self._finds: dict[tuple[int, Formula], tuple[int, float]] = {}

    @property
    def allowance(self) -> int:
        return self._budget - self.attempts

    @property
    def seconds(self) -> float:
        return _clock() - self._origin

    @seconds.setter
    def seconds(self, so_far: float) -> None:
        self._origin = _clock() - so_far

    def record(self, example: int, formula: Formula, after: int, at: float | None = None) -> None:
        """A find, made `after` this many of the attempts that are not counted yet."""
        when = self.attempts + int(after), self.seconds if at is None else at
        self._finds.setdefault((int(example), formula), when)

    def figures(self) -> dict[str, float]:
        """For a line of history."""
        return {"attempts": self.attempts, "solved": len({example for example, _ in self._finds})}

    def finds(self, symbols: Symbols) -> list[Find]:
        trees = {formula: symbols.decode(formula) for _, formula in self._finds}
        return [
            Find(example=example, expression=tree, attempts=attempts, seconds=seconds)
            for (example, formula), (attempts, seconds) in self._finds.items()
            if (tree := trees[formula])
        ]

    def state(self) -> dict[str, Any]:
        return {
            "attempts": self.attempts,
            "seconds": self.seconds,
            "examples": np.array([example for example, _ in self._finds], dtype=np.int64),
            "formulas": padded([formula for _, formula in self._finds]),
            "when": np.array(list(self._finds.values()), dtype=np.float64),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.attempts, self.seconds = state["attempts"], state["seconds"]
        finds = zip(state["examples"], state["formulas"], state["when"].tolist(), strict=True)
        self._finds = {(int(e), unpadded(row)): (int(a), s) for e, row, (a, s) in finds}


def _clock() -> float:
    return time.perf_counter() - compiling_seconds()
