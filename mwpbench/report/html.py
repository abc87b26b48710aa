"""The whole report as one HTML page that needs no other file."""

import base64
from typing import Any

import jinja2

from mwpbench.report.files import MARK
from mwpbench.report.pages import HOW_TO_READ, Chapter, evaluations, summary
from mwpbench.results.boards import Board, CellRuns


def html_page(chapters: list[Chapter]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    unprobed = [chapter for chapter in chapters if not chapter.board.probe]
    return environment.get_template("index.html").render(
        mark=MARK,
        summary=summary(chapters),
        evaluations=evaluations(chapters),
        chapters=unprobed,
        outcomes=[_outcomes(chapter.board) for chapter in unprobed],
        how_to_read=HOW_TO_READ,
    )


def _outcomes(board: Board) -> dict[str, Any]:
    """The data for the views of problems. `solved` has chr(48 + seeds right) per problem."""
    folds, metric = board.most_folds, board.info.metric
    cells = [cell for cell in board.cells.values() if cell.finished and cell.folds == folds]
    return {
        "ids": [name for name, _ in board.listed(folds)],
        **{name: board.fact(name, folds) for name in ("seen", "operators", "category")},
        "cells": [
            {
                "title": cell.title,
                "seeds": len(cell.seeds),
                "solved": "".join(map(chr, 48 + cell.outcomes(metric).sum(0))),
                "answers": _answers(cell),
            }
            for cell in cells
        ],
    }


def _answers(cell: CellRuns) -> str:
    """The first seed's answers, with spaces between; empty for compact records, which have none."""
    folders = [record.folder for record in cell.counted[: len(cell.folds)]]
    outcomes = (row for folder in folders if folder for row in folder.read_predictions())
    spelled = (
        row.option or ("–" if row.answer is None else f"{row.answer:.6g}") for row in outcomes
    )
    return " ".join(spelled) if all(folders) else ""
