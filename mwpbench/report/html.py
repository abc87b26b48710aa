"""The whole report as one HTML page that needs no other file.

Each page of the report is a section of it, and a link to a page leads to that section.
"""

import base64
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import jinja2

from mwpbench.data.catalog import DATASETS
from mwpbench.report.blocks import Block, Heading, Picture, Table, Text
from mwpbench.report.files import MARK
from mwpbench.report.pages import Page
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.stems import slug


def html_page(pages: list[Page]) -> str:
    shown = [page for page in pages if not page.quotes_problems]
    anchors = {page.name: f"page-{PurePosixPath(page.name).stem}" for page in shown}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["anchored"] = _anchored
    environment.filters["export_command"] = _export_command
    environment.filters["styled_columns"] = _styled_columns
    environment.tests["marked"] = lambda text: isinstance(text, Text)
    environment.tests["viewable"] = lambda board: bool(_viewed_cells(board))
    return environment.get_template("index.html").render(
        mark=MARK,
        pages=shown,
        anchors=anchors,
        outcomes={board.stem: _outcomes(board) for page in shown for board in page.boards},
    )


def _styled_columns(table: Table) -> list[tuple[str, str]]:
    """Each column of a table, with the CSS class of its cells, if they have one."""
    columns = table.columns
    name = "Solver" if "Solver" in columns else columns[0]
    classes = {name: "name"}
    classes |= {column: "figure" for column in columns if table.is_numeric(column)}
    return [(column, classes.get(column, "")) for column in columns]


def _anchored(page: Page) -> Iterator[tuple[Block, str]]:
    """Yield each block with an id for links, made of its caption and the headings above it."""
    headings = {1: PurePosixPath(page.name).stem}
    used: Counter[str] = Counter()
    for block in page.blocks:
        own = ""
        if isinstance(block, Heading) and block.level > 1:
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = slug(block.text)
        elif isinstance(block, Table):
            own = slug(block.caption) or "table"
        elif isinstance(block, Picture):
            own = block.name
        elif not isinstance(block, Heading):
            yield block, ""
            continue
        anchor = "--".join(filter(None, [*headings.values(), own]))
        used[anchor] += 1
        yield block, anchor if used[anchor] == 1 else f"{anchor}--{used[anchor]}"


def _export_command(board: Board) -> str:
    """The command that exports a board's problems, in one file whatever its folds."""
    info = board.info
    built_in = DATASETS.get(info.dataset)
    split = info.split if built_in and built_in.folds == 1 else "all"
    return f"mwpbench data export {shlex.quote(info.dataset)} --split {split}"


def _viewed_cells(board: Board) -> list[CellRuns]:
    return [c for c in board.cells.values() if c.finished and c.folds == board.most_folds]


def _outcomes(board: Board) -> dict[str, Any]:
    """The data for the views of problems. `solved` has chr(48 + seeds right) per problem."""
    folds, metric = board.most_folds, board.info.metric
    return {
        "ids": [name for name, _ in board.listed(folds)],
        "groups": [group for _, group in board.listed(folds)],
        **{name: board.fact(name, folds) for name in ("seen", "operators", "category")},
        "cells": [
            {
                "title": cell.title,
                "seeds": len(cell.seeds),
                "solved": "".join(map(chr, 48 + cell.outcomes(metric).sum(0))),
                "answers": _answers(cell),
            }
            for cell in _viewed_cells(board)
        ],
    }


def _answers(cell: CellRuns) -> str:
    """The first seed's answers, with spaces between; empty for compact records, which have none."""
    folders = [record.folder for record in cell.counted[: len(cell.folds)]]
    outcomes = (row for folder in folders if folder for row in folder.read_predictions())
    spelled = (
        row.option or ("–" if row.answer is None else f"{row.answer:.12g}") for row in outcomes
    )
    return " ".join(spelled) if all(folders) else ""
