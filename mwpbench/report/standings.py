"""A board's cells, measured, tested and ranked on one metric."""

from dataclasses import dataclass

from mwpbench.config.components import SUPERVISIONS
from mwpbench.report.collect import Board, CellRuns
from mwpbench.stats.intervals import accuracy_interval
from mwpbench.stats.multiple import holm, rank_groups
from mwpbench.stats.paired import Comparison, compare

_REFERENCE_BACKBONE = "gts"


@dataclass
class Standing:
    """A cell with folds missing has no rank and takes part in no test."""

    cell: CellRuns
    value: float
    ci: tuple[float, float]
    seed_sd: float | None
    rank: int | None = None
    baseline: CellRuns | None = None
    comparison: Comparison | None = None
    p_adjusted: float | None = None


def standings(board: Board, metric: str) -> dict[str, list[Standing]]:
    """One table for each kind of supervision, best first and unranked last."""
    tables = {}
    for supervision in SUPERVISIONS:
        cells = [cell for cell in board.cells.values() if cell.about["supervision"] == supervision]
        table = [_measure(board, cell, metric) for cell in cells if cell.finished]
        table.sort(key=lambda row: (not row.cell.complete, -row.value, row.cell.title))
        if ranked := [row for row in table if row.cell.complete]:
            _test_and_rank(board, ranked, metric)
        if table:
            tables[supervision] = table
    return tables


def _measure(board: Board, cell: CellRuns, metric: str) -> Standing:
    outcomes = cell.outcomes(metric)
    interval = accuracy_interval(outcomes, board.groups(cell.folds))
    seed_sd = float(outcomes.mean(1).std(ddof=1)) if len(outcomes) > 1 else None
    return Standing(cell, float(outcomes.mean()), interval, seed_sd)


def _test_and_rank(board: Board, table: list[Standing], metric: str) -> None:
    groups = board.groups(range(board.about["folds"]))
    cells = [row.cell for row in table]
    outcomes = [cell.outcomes(metric) for cell in cells]
    for row, own, rank in zip(table, outcomes, rank_groups(outcomes, groups), strict=True):
        row.rank, row.baseline = rank, _baseline(row.cell, cells)
        if row.baseline:
            row.comparison = compare(own, row.baseline.outcomes(metric), groups)
    tested = [(row, row.comparison.p) for row in table if row.comparison]
    for (row, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        row.p_adjusted = adjusted


def _baseline(cell: CellRuns, cells: list[CellRuns]) -> CellRuns | None:
    """Its backbone with the reference method; for that method itself, GTS with it.

    A variant meets the same variant if there is one, else the plain cell.
    """
    backbone, method = cell.about["backbone"], cell.about["method"]
    reference = "ori" if cell.about["supervision"] == "equations" else "lbf"
    rival = _REFERENCE_BACKBONE if method == reference else backbone
    named = {(c.about["backbone"], c.about["method"], c.variant): c for c in cells if c is not cell}
    wanted = (rival, reference, cell.variant), (rival, reference, ""), (backbone, method, "")
    return next((named[key] for key in wanted if key in named), None)
