"""The figures behind the knowledge analyses, for cells that learned a graph of words."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mwpbaselines.report.knowledge.stored import ANALYSIS, GraphSummary, summary_of
from mwpbench.sections import Board, CellRuns, Record, Standing, as_overrides, baseline_of, measure

_ALPHA = "method.alpha"


@dataclass(frozen=True)
class Precision:
    """A cell's mean Precision@50."""

    scores: dict[str, float]  # by ranking: first the learned graph, then its baselines
    runs: int


@dataclass(frozen=True)
class GraphCell:
    """A cell whose runs learned a graph of words, with its baseline."""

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
    def paired_runs(self) -> list[tuple[Record, Record]]:
        """Its runs, each with the baseline's finished run of the same seed and fold."""
        others = self.baseline.finished if self.baseline else {}
        return [(self.cell.finished[run], others[run]) for run in self.summaries if run in others]

    def density(self, rule: str) -> dict[str, float]:
        """The mean share of edges present, by kind, under one field of the runs' `density`."""
        return _means([getattr(summary.density, rule) for summary in self.summaries.values()])

    def precision(self, *, ordered: bool = False) -> Precision:
        """Average Precision@50 over the runs that recorded it."""
        summaries = self.summaries.values()
        by_run = (s.ordered_precision_at_50 if ordered else s.precision_at_50 for s in summaries)
        recorded = [scores for scores in by_run if scores]
        return Precision(_means(recorded), len(recorded))

    def flips(self, metric: str) -> dict[str, int]:
        """Count the paired runs' problems, and those that only it, or only its baseline, solves."""
        counts = dict.fromkeys(["problems", "fixed", "broken"], 0)
        for record, other in self.paired_runs:
            right, baseline_right = record.outcomes[metric], other.outcomes[metric]
            counts["problems"] += len(right)
            counts["fixed"] += int((right & ~baseline_right).sum())
            counts["broken"] += int((baseline_right & ~right).sum())
        return counts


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
        analyses = {run: record.analyses.get(ANALYSIS) for run, record in cell.finished.items()}
        if summaries := {run: summary_of(own) for run, own in analyses.items() if own}:
            others = [other for other in cells if other.info.method != cell.info.method]
            found.append(GraphCell(cell, summaries, baseline_of(cell, others)))
    return found


def alpha_curves(board: Board, learned: list[GraphCell]) -> list[AlphaCurve]:
    """Make a curve of each set of cells that differ only in `method.alpha`."""
    by_settings: dict[tuple[Any, ...], list[GraphCell]] = {}
    for entry in learned:
        info = entry.cell.info
        others = as_overrides({k: v for k, v in entry.cell.label.items() if k != _ALPHA})
        key = info.backbone, info.method, others, *entry.cell.folds
        by_settings.setdefault(key, []).append(entry)
    curves, metric = [], board.info.metric
    for (_, _, others, *folds), entries in by_settings.items():
        cells = {entry.first.alpha: entry.cell for entry in entries}
        if len(cells) < 2:
            continue
        points = {alpha: measure(board, cells[alpha], metric) for alpha in sorted(cells)}
        title = entries[0].cell.info.titles.backbone + (f" ({others})" if others else "")
        baseline, score = entries[0].baseline, None
        if baseline and baseline.seeds_with(folds):
            score = float(baseline.outcomes(metric, folds).mean())
        curves.append(AlphaCurve(title, points, score, entries[0].titles))
    return curves


def _means(mappings: list[dict[str, float]]) -> dict[str, float]:
    """Average each key over the mappings that have it."""
    names = dict.fromkeys(name for mapping in mappings for name in mapping)
    return {name: fmean(m[name] for m in mappings if name in m) for name in names}
