"""The regression check: the function behind `mwpbench check`."""

from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.files import write_text
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.collect import collect, documents
from mwpbench.results.compact import reference_text
from mwpbench.settings import as_overrides
from mwpbench.stats.choice import AUTO, run_test
from mwpbench.stats.paired import ALPHA, holm

PASSED = "passed"
DROPPED = "dropped"
MISSING = "missing"
UNDECIDED = "undecided"


def check(sweep: str | Path, against: str | Path) -> dict[str, Any]:
    """Test each cell of a reference against the sweep's cell of that name, on its headline metric.

    `passed` is false if any is significantly lower, after Holm's correction, or is missing: it has
    fewer seeds than the reference on the reference's folds and problems. It is false too if one
    is undecided: it is lower, but a side has only one seed, so that no test can tell why.

    Args:
        against: A file from `save_reference`, or a sweep's or a report's folder.
    """
    current = _finished_cells(Path(sweep))
    reference = _finished_cells(Path(against))
    if not reference:
        raise MwpbenchError(f"{against} has no finished run to check against")
    cells = []
    for board, cell in reference:
        # A cell is matched by name, so that a new default or version is checked as well.
        matches = [pair for pair in current if _name(*pair) == _name(board, cell)]
        cells += [_tested(board, cell, *pair) for pair in matches] or [_entry(board, cell)]
    tested = [cell for cell in cells if cell["p"] is not None]
    for entry, p in zip(tested, holm([entry["p"] for entry in tested]), strict=True):
        entry["p_adjusted"] = p
        if p <= ALPHA and entry["delta"] < 0:
            entry["verdict"] = DROPPED
    return {"passed": all(cell["verdict"] == PASSED for cell in cells), "cells": cells}


def save_reference(sweep: str | Path, file: str | Path) -> None:
    """Store a sweep's compact records as one `.json` file, for `check`."""
    path, boards = Path(file), collect([Path(sweep)])
    if path.suffix != ".json":
        raise MwpbenchError(f"{path}: a reference's name should end in .json")
    cells = [cell for board in boards for cell in board.cells.values()]
    if not cells or any(len(cell.finished) < len(cell.records) for cell in cells):
        raise MwpbenchError(f"{sweep} is not finished, so it makes no reference")
    text = reference_text(documents(boards))
    if path.exists() and b'"records"' not in path.read_bytes()[:40]:
        raise MwpbenchError(f"{path} is not a reference, so it is left as it is")
    write_text(path, text)


def _finished_cells(source: Path) -> list[tuple[Board, CellRuns]]:
    boards = collect([source])
    return [(board, cell) for board in boards for cell in board.cells.values() if cell.finished]


def _name(board: Board, cell: CellRuns) -> tuple[str, ...]:
    return (
        board.titled(mark=False),
        cell.info.backbone,
        cell.given_name,
        as_overrides(cell.info.changes),
    )


def _entry(board: Board, cell: CellRuns) -> dict[str, Any]:
    """The result for a reference cell, as it stands if the sweep lacks that cell."""
    metric = board.info.metric
    return {
        "table": board.title,
        "cell": cell.name,
        "metric": metric,
        "verdict": MISSING,
        "cause": "it has no finished run",
        "reference": float(cell.outcomes(metric).mean()),
        **dict.fromkeys(["value", "delta", "test", "p", "p_adjusted", "detectable"]),
    }


def _tested(board: Board, cell: CellRuns, new_board: Board, new: CellRuns) -> dict[str, Any]:
    """Test a sweep's cell against the reference's. `check` decides whether it has dropped."""
    entry, folds, metric = _entry(board, cell), cell.folds, board.info.metric
    if (seeds := len(new.seeds_with(folds))) < len(cell.seeds):
        return entry | {"cause": f"it has {seeds} of {len(cell.seeds)} seeds on these folds"}
    if [name for name, _ in new_board.listed(folds)] != [name for name, _ in board.listed(folds)]:
        return entry | {"cause": "it was scored on other problems"}
    sides = new.side(metric, folds), cell.side(metric)
    value = float(sides[0].outcomes.mean())
    delta = value - entry["reference"]
    entry |= {"verdict": PASSED, "cause": None, "value": value, "delta": delta}
    if result := run_test(AUTO, *sides, board.groups(folds), None):
        return entry | {"test": result.test, "p": result.p, "detectable": result.detectable}
    if delta < 0:
        cause = "one seed cannot tell a drop from chance: save and check two or more"
        return entry | {"verdict": UNDECIDED, "cause": cause}
    return entry
