"""The whole report as one HTML page that needs no other file."""

import base64
from typing import Any

import jinja2

from mwpbench.report.files import MARK
from mwpbench.report.pages import HOW_TO_READ, Chapter
from mwpbench.results.boards import Board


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
    return environment.get_template("index.html").render(
        mark=MARK,
        chapters=chapters,
        outcomes=[_outcomes(chapter.board) for chapter in chapters],
        how_to_read=HOW_TO_READ,
    )


def _outcomes(board: Board) -> dict[str, Any]:
    """The data for the view of disagreements. `solved` has chr(48 + seeds right) per problem."""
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
            }
            for cell in cells
        ],
    }
