"""A board's cells that learned a graph of words, set beside each other and their baselines."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing, measure, nearest_cell
from mwpbench.stats.variance import Outcomes
from mwpbench.store.graphs import GraphSummary, Trace, read_traces

_ALPHA = "method.alpha="
_FIXED_SHOWN, _BROKEN_SHOWN = 2, 1


@dataclass(frozen=True)
class Case:
    """A problem on which exactly one of a cell and its baseline is right."""

    id: str
    fixed: bool  # whether that is the cell
    expression: str | None
    baseline_expression: str | None
    trace: Trace


@dataclass(frozen=True)
class GraphCell:
    """A cell that learned a graph."""

    cell: CellRuns
    summaries: dict[tuple[int, int], GraphSummary]  # its runs', by (seed, fold)
    baseline: CellRuns | None  # its backbone with the baseline method

    @property
    def first(self) -> GraphSummary:
        return self.summaries[min(self.summaries)]

    @property
    def titles(self) -> tuple[str, str]:
        """The titles of its method and of its baseline's."""
        other = self.baseline.info.titles.method if self.baseline else "Baseline"
        return self.cell.info.titles.method, other

    @property
    def paired_runs(self) -> list[tuple[int, int]]:
        """The (seed, fold) pairs that its baseline has finished too."""
        return sorted(self.summaries.keys() & (self.baseline.finished if self.baseline else ()))

    def density(self, rule: str) -> dict[str, float]:
        return _means(getattr(summary.density, rule) for summary in self.summaries.values())

    def precision(self) -> dict[str, float]:
        return _means(summary.precision_at_50 for summary in self.summaries.values())

    def flips(self, metric: str) -> dict[str, int]:
        """Count the problems of the paired runs, and those that it fixes and breaks."""
        counts = dict.fromkeys(["problems", "fixed", "broken"], 0)
        for run in self.paired_runs:
            right, baseline_right = self._outcomes(run, metric)
            counts["problems"] += len(right)
            counts["fixed"] += int((right & ~baseline_right).sum())
            counts["broken"] += int((baseline_right & ~right).sum())
        return counts

    def cases(self, metric: str) -> list[Case]:
        """The shortest problems that it fixes, and that it breaks, in the first paired run."""
        if not (self.baseline and self.paired_runs):
            return []
        run = self.paired_runs[0]
        folder, other = self.cell.finished[run].folder, self.baseline.finished[run].folder
        if not (folder and other):
            return []
        traces, rows, others = (
            read_traces(folder),
            folder.read_predictions(),
            other.read_predictions(),
        )
        right, baseline_right = self._outcomes(run, metric)
        cases = [
            Case(rows[at].id, bool(right[at]), rows[at].expression, others[at].expression, trace)
            for at in np.flatnonzero(right != baseline_right)
            if (trace := traces.get(rows[at].id)) and trace.tokens
        ]
        cases.sort(key=lambda case: len(case.trace.tokens))
        fixed, broken = ([case for case in cases if case.fixed is side] for side in (True, False))
        return fixed[:_FIXED_SHOWN] + broken[:_BROKEN_SHOWN]

    def _outcomes(self, run: tuple[int, int], metric: str) -> list[Outcomes]:
        return [cell.finished[run].outcomes[metric] for cell in (self.cell, self.baseline) if cell]


@dataclass(frozen=True)
class AlphaCurve:
    """The scores of cells that differ only in α, and their baseline's, all on the same folds."""

    title: str
    points: dict[float, Standing]
    baseline: float | None
    labels: tuple[str, str]  # of the points, and of the baseline


def graph_cells(board: Board) -> list[GraphCell]:
    cells = sorted((c for c in board.cells.values() if c.finished), key=lambda cell: cell.title)
    found = []
    for cell in cells:
        if kept := {run: done.knowledge for run, done in cell.finished.items() if done.knowledge}:
            method = cell.presentation.baselines.get("method", "")
            found.append(
                GraphCell(cell, kept, nearest_cell(cell, cell.info.backbone, method, cells))
            )
    return found


def alpha_curves(board: Board, learned: list[GraphCell]) -> list[AlphaCurve]:
    families: dict[tuple[Any, ...], list[GraphCell]] = {}
    for entry in learned:
        info = entry.cell.info
        others = " ".join(sorted(c for c in entry.cell.overrides if not c.startswith(_ALPHA)))
        key = info.backbone, info.method, others, *entry.cell.folds
        families.setdefault(key, []).append(entry)
    curves, metric = [], board.info.metric
    for (_, _, others, *folds), family in families.items():
        cells = {entry.first.alpha: entry.cell for entry in family}
        if len(cells) < 2:
            continue
        points = {alpha: measure(board, cells[alpha], metric) for alpha in sorted(cells)}
        title = family[0].cell.info.titles.backbone + (f" ({others})" if others else "")
        baseline, score = family[0].baseline, None
        if baseline and baseline.seeds_with(folds):
            score = float(baseline.outcomes(metric, folds).mean())
        curves.append(AlphaCurve(title, points, score, family[0].titles))
    return curves


def _means(mappings: Iterable[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for mapping in mappings:
        for name, value in mapping.items():
            values.setdefault(name, []).append(value)
    return {name: fmean(listed) for name, listed in values.items()}
