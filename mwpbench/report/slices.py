"""Accuracy on parts of the scored problems."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mwpbench.report.blocks import NOTHING, Table, percent
from mwpbench.report.tables import NEAREST_NEIGHBOUR, caption
from mwpbench.results.boards import Board
from mwpbench.results.standings import Standing
from mwpbench.scoring.outcome import WITHOUT_QUESTION

_MANY_OPERATORS = 5
_MAX_CATEGORIES = 12


def slice_tables(board: Board, table: list[Standing]) -> Iterator[Table]:
    """Tables of accuracy by template, length and category, for the cells with all the folds."""
    folds, metric = board.most_folds, board.info.metric
    cells = [row.cell for row in table if row.cell.folds == folds]
    if not cells:
        return
    solved = {cell.title: cell.outcomes(metric).mean(0) for cell in cells}
    if nearest := board.fact(f"floor_{metric}", folds):
        solved[NEAREST_NEIGHBOUR] = np.array(nearest)
    start = caption(metric, cells[0].info.supervision)
    seen = [("Novel", "Seen")[bool(known)] for known in board.fact("seen", folds)]
    operators = [_operators(count) for count in board.fact("operators", folds)]
    categories = _commonest(board.fact("category", folds))

    if seen:
        rows = _rows(solved, seen)
        notes = ["A template is seen if a training problem has the same text but for its numbers."]
        if WITHOUT_QUESTION in board.metrics:
            no_question = {
                cell.title: percent(cell.outcomes(WITHOUT_QUESTION).mean())
                for cell in cells
                if cell.has(WITHOUT_QUESTION)
            }
            rows = [
                row | {"Question removed": no_question.get(row["Solver"], NOTHING)} for row in rows
            ]
            notes.append("With the question removed, a solver can be right only by guessing it.")
        yield Table(rows, f"{start}, by template", notes)
    for name, labels in ("the gold equation's operators", operators), ("category", categories):
        if len(set(labels)) > 1:
            yield Table(_rows(solved, labels), f"{start}, by {name}")


def _rows(solved: dict[str, NDArray[Any]], labels: list[str]) -> list[dict[str, str]]:
    """Each solver's accuracy overall and by label, from its share of seeds right per problem."""
    names, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    columns = [f"{name} (n = {count:,})" for name, count in zip(names, counts, strict=True)]
    return [
        {"Solver": title, "All": percent(shares.mean())}
        | dict(zip(columns, map(percent, np.bincount(places, shares) / counts), strict=True))
        for title, shares in solved.items()
    ]


def _operators(count: int | None) -> str:
    if count is None:
        return "No equation"
    return str(count) if count < _MANY_OPERATORS else f"{_MANY_OPERATORS}+"


def _commonest(categories: list[str | None]) -> list[str]:
    """Replace missing categories, and all but the most common ones, by "(other)"."""
    names, counts = np.unique([name for name in categories if name], return_counts=True)
    kept = set(names[np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]])
    return [name if name and name in kept else "(other)" for name in categories]
