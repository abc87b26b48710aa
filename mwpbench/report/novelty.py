"""The score on novel problems, which stands beside the headline where that is mostly recall."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mwpbench.report.blocks import NOTHING, percent
from mwpbench.results.boards import Board, CellRuns

NOVEL = "Novel"
_FEWEST_SHOWN = 30  # a score on fewer problems would be noise


@dataclass(frozen=True)
class Novelty:
    """Which of a board's problems have a template that no training problem has."""

    board: Board
    metric: str

    @cached_property
    def is_novel(self) -> list[bool]:
        return [not seen for seen in self.board.fact("seen", self.board.most_folds)]

    @property
    def is_shown(self) -> bool:
        """Whether tables have the column: they do if under half of the problems are novel."""
        is_novel = self.is_novel
        return _FEWEST_SHOWN <= sum(is_novel) < len(is_novel) / 2

    def score(self, cell: CellRuns) -> float | None:
        """A cell's accuracy on the novel problems; None if it lacks folds, or none is known."""
        if cell.folds != self.board.most_folds:
            return None
        return self._mean(cell.outcomes(self.metric).mean(0).tolist())

    def entry(self, cell: CellRuns) -> str:
        return percent(self.score(cell)) if self.is_shown else NOTHING

    @property
    def nearest_neighbour_entry(self) -> str:
        outcomes = self.board.fact(f"floor_{self.metric}", self.board.most_folds)
        return percent(self._mean(outcomes)) if self.is_shown and outcomes else NOTHING

    @property
    def notes(self) -> list[str]:
        if not self.is_shown:
            return []
        return [
            f"Most of these problems are a training problem with other numbers. {NOVEL} is the "
            f"score on the {sum(self.is_novel):,} that are not."
        ]

    def _mean(self, outcomes: Sequence[float]) -> float | None:
        is_novel = self.is_novel
        return float(np.mean(outcomes, where=is_novel)) if any(is_novel) else None
