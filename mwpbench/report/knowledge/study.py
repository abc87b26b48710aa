"""A board's LeAp cells, set beside each other and beside ORI."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from mwpbench.records.boards import Board, CellRuns
from mwpbench.report.knowledge.record import Trace, read_traces
from mwpbench.report.standings import Standing, measure, nearest_cell

_ALPHA = "method.alpha="
_FIXED_SHOWN, _BROKEN_SHOWN = 2, 1


@dataclass(frozen=True)
class Case:
    """A problem on which exactly one of LeAp and ORI is right."""

    id: str
    fixed: bool
    ori: str | None
    leap: str | None
    trace: Trace


@dataclass(frozen=True)
class Learned:
    """A cell that learned a graph. `summaries` are its runs', by (seed, fold)."""

    cell: CellRuns
    summaries: dict[tuple[int, int], dict[str, Any]]
    ori: CellRuns | None

    @property
    def first(self) -> dict[str, Any]:
        return self.summaries[min(self.summaries)]

    @property
    def paired_runs(self) -> list[tuple[int, int]]:
        return sorted(self.summaries.keys() & self.ori.finished.keys()) if self.ori else []

    def density(self, rule: str) -> dict[str, float]:
        return _means(summary["density"][rule] for summary in self.summaries.values())

    def precision(self) -> dict[str, float]:
        return _means(summary["precision_at_50"] for summary in self.summaries.values())

    def flips(self, metric: str) -> dict[str, int]:
        """Over the runs whose seed and fold ORI has too."""
        counts = dict.fromkeys(["problems", "fixed", "broken"], 0)
        for run in self.paired_runs:
            leap, ori = self._outcomes(run, metric)
            counts["problems"] += len(leap)
            counts["fixed"] += int((leap & ~ori).sum())
            counts["broken"] += int((ori & ~leap).sum())
        return counts

    def cases(self, metric: str) -> list[Case]:
        """From the first paired run: the shortest problems that go each way."""
        if not (self.ori and self.paired_runs):
            return []
        run = self.paired_runs[0]
        folder, rival = self.cell.finished[run].folder, self.ori.finished[run].folder
        if not (folder and rival):
            return []
        traces, own, other = (
            read_traces(folder),
            folder.read_predictions(),
            rival.read_predictions(),
        )
        leap, ori = self._outcomes(run, metric)
        cases = [
            Case(
                name, bool(leap[at]), other[at].get("expression"), own[at].get("expression"), trace
            )
            for at in np.flatnonzero(leap != ori)
            if (trace := traces.get(name := own[at]["id"])) and trace.tokens
        ]
        cases.sort(key=lambda case: len(case.trace.tokens))
        fixed, broken = ([case for case in cases if case.fixed is side] for side in (True, False))
        return fixed[:_FIXED_SHOWN] + broken[:_BROKEN_SHOWN]

    def _outcomes(self, run: tuple[int, int], metric: str) -> tuple[Any, Any]:
        assert self.ori
        return self.cell.finished[run].outcomes[metric], self.ori.finished[run].outcomes[metric]


@dataclass(frozen=True)
class AlphaCurve:
    """Cells that differ only in α, and ORI's score, all on the same folds."""

    title: str
    points: dict[float, Standing]
    ori: float | None


def learned_cells(board: Board) -> list[Learned]:
    cells = sorted((c for c in board.cells.values() if c.finished), key=lambda cell: cell.title)
    found = []
    for cell in cells:
        if kept := {run: done.knowledge for run, done in cell.finished.items() if done.knowledge}:
            found.append(
                Learned(cell, kept, nearest_cell(cell, cell.about["backbone"], "ori", cells))
            )
    return found


def alpha_curves(board: Board, learned: list[Learned]) -> list[AlphaCurve]:
    families: dict[tuple[Any, ...], list[Learned]] = {}
    for entry in learned:
        about = entry.cell.about
        others = " ".join(sorted(c for c in entry.cell.changes if not c.startswith(_ALPHA)))
        key = about["backbone"], about["method"], others, *entry.cell.folds
        families.setdefault(key, []).append(entry)
    curves, metric = [], board.about["metric"]
    for (_, _, others, *folds), family in families.items():
        cells = {entry.first["alpha"]: entry.cell for entry in family}
        if len(cells) < 2:
            continue
        points = {alpha: measure(board, cells[alpha], metric) for alpha in sorted(cells)}
        title = family[0].cell.about["titles"]["backbone"] + (f" ({others})" if others else "")
        ori = family[0].ori
        comparable = ori and ori.seeds_with(folds)
        reference = float(ori.outcomes(metric, folds).mean()) if ori and comparable else None
        curves.append(AlphaCurve(title, points, reference))
    return curves


def _means(records: Iterable[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for record in records:
        for name, value in record.items():
            values.setdefault(name, []).append(value)
    return {name: fmean(listed) for name, listed in values.items()}
