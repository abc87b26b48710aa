"""Tracking a search: its attempts against the budget, its time, its finds and its snapshots."""

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from mwpbaselines.backbones import Predictor
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.compiling import compiling_seconds
from mwpbaselines.search.space import Formula, padded, unpadded
from mwpbaselines.settings.neural import DecodeSettings
from mwpbench import Find, Question, Snapshot


class SearchTracker:
    """Counts attempts: one is a formula executed on one problem, or on those of one template."""

    def __init__(self, budget: int) -> None:
        self.attempts = 0
        self.snapshots: list[dict[str, Any]] = []  # stored beside `state`, not within it
        self._budget = budget
        self._origin = _clock()
        self._finds: dict[tuple[int, Formula], tuple[int, float]] = {}

    @property
    def attempts_left(self) -> int:
        return self._budget - self.attempts

    @property
    def share_spent(self) -> float:
        """How much of the budget is used, from 0 to 1."""
        return self.attempts / max(1, self._budget)

    @property
    def seconds(self) -> float:
        return _clock() - self._origin

    @seconds.setter
    def seconds(self, so_far: float) -> None:
        self._origin = _clock() - so_far

    def record(self, example: int, formula: Formula, after: int, at: float | None = None) -> None:
        """Note a formula's first find: `after` attempts beyond `attempts`, `at` seconds or now."""
        when = self.attempts + int(after), self.seconds if at is None else at
        self._finds.setdefault((int(example), formula), when)

    def figures(self) -> dict[str, float]:
        """Return the attempts made and the examples solved, for a line of history."""
        return {"attempts": self.attempts, "solved": len({example for example, _ in self._finds})}

    def finds(self, symbols: Symbols) -> list[Find]:
        trees = {formula: symbols.decode(formula) for _, formula in self._finds}
        return [
            Find(example=example, expression=tree, attempts=attempts, seconds=seconds)
            for (example, formula), (attempts, seconds) in self._finds.items()
            if (tree := trees[formula])
        ]

    def take_snapshot(self, model: nn.Module) -> None:
        """Copy the weights in half precision, for the curve of accuracy against attempts."""
        weights = {name: value.cpu().half() for name, value in model.state_dict().items()}
        when = {"attempts": self.attempts, "seconds": self.seconds}
        self.snapshots.append({"weights": weights, **when})

    def replay(
        self, predictor: Predictor, settings: DecodeSettings, questions: Sequence[Question]
    ) -> Iterator[Snapshot]:
        """Answer the questions with each snapshot's weights, in a copy of the predictor's model."""
        # Moving the copy packs its recurrent weights together again, as cuDNN wants them.
        model = copy.deepcopy(predictor.model).to(predictor.model.device)
        earlier = replace(predictor, model=model.eval())
        for taken in self.snapshots:
            earlier.model.load_state_dict(taken["weights"])
            found = earlier.predictions(earlier.decode(questions, settings))
            yield Snapshot(predictions=found, attempts=taken["attempts"], seconds=taken["seconds"])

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
