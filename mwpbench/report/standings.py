"""A board's cells, measured, tested and ranked on one metric."""

from dataclasses import dataclass

from mwpbench.config.components import SUPERVISIONS
from mwpbench.records.boards import Board, CellRuns
from mwpbench.stats.alternatives import PAIRED_T, nadeau_bengio
from mwpbench.stats.choice import Side, run_test
from mwpbench.stats.intervals import accuracy_interval
from mwpbench.stats.multiple import holm, rank_groups
from mwpbench.stats.paired import Comparison

_REFERENCE_BACKBONE = "gts"
_REFERENCE_METHODS = {"equations": "ori", "answers": "lbf", "annotations": "reinforce"}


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
    p_nadeau_bengio: float | None = None

    @property
    def p_shown(self) -> float | None:
        """Papers do not correct their paired t-test, so its stars are as they would print them."""
        uncorrected = self.comparison and self.comparison.test == PAIRED_T
        return self.comparison.p if self.comparison and uncorrected else self.p_adjusted


def standings(board: Board, metric: str, test: str) -> dict[str, list[Standing]]:
    """One table for each kind of supervision, best first and unranked last."""
    tables = {}
    for supervision in SUPERVISIONS:
        cells = [cell for cell in board.cells.values() if cell.about["supervision"] == supervision]
        table = [
            measure(board, cell, metric) for cell in cells if cell.finished and cell.has(metric)
        ]
        table.sort(key=lambda row: (not row.cell.complete, -row.value, row.cell.title))
        if ranked := [row for row in table if row.cell.complete]:
            _test_and_rank(board, ranked, metric, test)
        if table:
            tables[supervision] = table
    return tables


def measure(board: Board, cell: CellRuns, metric: str) -> Standing:
    outcomes = cell.outcomes(metric)
    interval = accuracy_interval(outcomes, board.groups(cell.folds))
    seed_sd = float(outcomes.mean(1).std(ddof=1)) if len(outcomes) > 1 else None
    return Standing(cell, float(outcomes.mean()), interval, seed_sd)


def _test_and_rank(board: Board, table: list[Standing], metric: str, test: str) -> None:
    """Ranks always rest on the default test."""
    groups, folds = board.groups(range(board.about["folds"])), board.fold_numbers()
    cells = [row.cell for row in table]
    outcomes = [cell.outcomes(metric) for cell in cells]
    for row, own, rank in zip(table, outcomes, rank_groups(outcomes, groups), strict=True):
        row.rank, row.baseline = rank, _baseline(row.cell, cells)
        if row.baseline:
            rival = Side(row.baseline.outcomes(metric), row.baseline.seeds)
            row.comparison = run_test(test, Side(own, row.cell.seeds), rival, groups, folds)
            if folds is not None:
                row.p_nadeau_bengio = nadeau_bengio(own, rival.outcomes, folds).p
    tested = [(row, row.comparison.p) for row in table if row.comparison]
    for (row, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        row.p_adjusted = adjusted


def nearest_cell(
    cell: CellRuns, backbone: str, method: str, cells: list[CellRuns]
) -> CellRuns | None:
    """Another cell, of these names, with the most of this one's changed settings and no others."""
    alike = [
        other
        for other in cells
        if (other.about["backbone"], other.about["method"]) == (backbone, method)
        and other is not cell
        and other.changes <= cell.changes
    ]
    return min(alike, key=lambda other: (-len(other.changes), other.variant), default=None)


def _baseline(cell: CellRuns, cells: list[CellRuns]) -> CellRuns | None:
    """Its backbone with the reference method; for that method itself, GTS with it.

    Failing that, a variant meets its own plain cell, and a solver without a backbone meets the
    first cell by name.
    """
    backbone, method = cell.about["backbone"], cell.about["method"]
    reference = _REFERENCE_METHODS[cell.about["supervision"]]
    rival = _REFERENCE_BACKBONE if method == reference or cell.stands_alone else backbone
    plain = [other for other in cells if not other.variant]
    rivals = plain if (rival, reference) == (backbone, method) else cells
    found = nearest_cell(cell, rival, reference, rivals)
    if not found and reference != "ori":  # in a paper's grid each method has its own symbols
        named = [
            c for c in rivals if (c.about["backbone"], c.about["method"]) == (rival, reference)
        ]
        found = named[0] if len(named) == 1 and named[0] is not cell else None
    found = found or nearest_cell(cell, backbone, method, plain)
    first = min(cells, key=lambda c: (c.stands_alone, c.about["method"] != reference, c.name))
    return first if not found and cell.stands_alone and first is not cell else found
