"""A table for a paper: the function behind `mwpbench table`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from mwpbench.errors import MwpbenchError, unknown
from mwpbench.frames import csv_text
from mwpbench.report.blocks import Table, Text
from mwpbench.report.effects import effect_tables
from mwpbench.report.evaluations import robustness_tables, transfer_tables
from mwpbench.report.latex import latex_float
from mwpbench.report.markdown import markdown_table
from mwpbench.report.summary import Ranked, cells_by_datasets
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.collect import collect
from mwpbench.results.contrasts import Contrasts
from mwpbench.results.finding import answers_to, answers_to_all, axis_of_all
from mwpbench.results.standings import standings
from mwpbench.stats.choice import AUTO, check_test

_KINDS = ("scores", "effects", "robustness", "transfer")
_HINTS = {
    "effects": "; it takes a cell and its baseline",
    "robustness": "; `mwpbench evaluate` makes them",
    "transfer": "; `mwpbench evaluate` makes them",
}


def make_table(
    sweep: str | Path,
    *more: str | Path,
    format: str = "markdown",
    kind: str = "scores",
    cells: Sequence[str] = (),
    datasets: Sequence[str] = (),
    preset: str | None = None,
    metric: str | None = None,
    test: str = AUTO,
) -> str:
    """Return chosen cells by datasets as the text of a table, from sweeps or reports.

    Ranks and tests are those of the whole leaderboards, whichever cells are chosen.

    Args:
        format: `latex` (booktabs), `markdown` or `csv`.
        kind: `scores`, `effects` over backbones and datasets, or the evaluations' `robustness`
            or `transfer`.
        cells: Names as `backbone+method`, perhaps with settings. By default, all.
        datasets: The columns, in order. By default, all.
        metric: Of `scores` and `effects`. By default, each dataset's headline one.
    """
    labels = chain([kind], (f"{kind}-{number}" for number in count(2)))
    writers: dict[str, Callable[[Table], str]] = {
        "latex": lambda table: latex_float(table, next(labels)),
        "markdown": _markdown,
        "csv": _csv,
    }
    if format not in writers:
        raise unknown("format", format, writers)
    if kind not in _KINDS:
        raise unknown("kind of table", kind, _KINDS)
    check_test(test)
    boards = _chosen_boards(collect(map(Path, (sweep, *more))), datasets, preset)
    known = [cell for board in boards for cell in board.cells.values() if cell.finished]
    for name in cells:
        if not any(_is_meant(cell, name) for cell in known):
            raise unknown("cell", name, {cell.name for cell in known})
    chosen = {c for c in known if not cells or any(_is_meant(c, name) for name in cells)}
    if kind == "scores":
        ranked = [_ranked(b, metric, test, chosen) for b in boards if not b.info.evaluation]
        ranked = [entry for entry in ranked if entry[2]]
        tables = [cells_by_datasets(ranked)] if ranked else []
    else:
        for board in boards:
            board.cells = {key: cell for key, cell in board.cells.items() if cell in chosen}
        boards = [board for board in boards if board.cells]
        tables = _other_tables(kind, boards, metric)
    if not tables:
        hint = _HINTS.get(kind, "")
        raise MwpbenchError(f"{sweep} has no finished runs for a table of {kind}{hint}")
    return "\n\n".join(map(writers[format], tables)) + "\n"


def _other_tables(kind: str, boards: list[Board], metric: str | None) -> list[Table]:
    if kind == "effects":
        return effect_tables(Contrasts.of(boards, metric))
    return list(robustness_tables(boards) if kind == "robustness" else transfer_tables(boards))


def _chosen_boards(boards: list[Board], datasets: Sequence[str], preset: str | None) -> list[Board]:
    if preset and preset not in (presets := {board.info.preset for board in boards}):
        raise unknown("preset", preset, presets)
    boards = [board for board in boards if preset in (None, board.info.preset)]
    names = {board.info.dataset.strip("./").lower(): board.info.dataset for board in boards}
    for name in datasets:
        if Path(name).name.lower() not in names:
            raise unknown("dataset", name, names.values())
    order = [names[Path(name).name.lower()] for name in datasets] or list(names.values())
    return [
        board for name in dict.fromkeys(order) for board in boards if board.info.dataset == name
    ]


def _ranked(board: Board, metric: str | None, test: str, chosen: set[CellRuns]) -> Ranked:
    metric = metric or board.info.metric
    if board.metrics and metric not in board.metrics:
        raise unknown(f"metric of {board.info.dataset}", metric, board.metrics)
    tables = {
        supervision: [row for row in table if row.cell in chosen]
        for supervision, table in standings(board, metric, test).items()
    }
    return board, metric, {supervision: rows for supervision, rows in tables.items() if rows}


def _markdown(table: Table) -> str:
    """The table without links, which lead only within a report."""
    rows: list[dict[str, str]] = [
        {name: Text(text, bold=getattr(text, "bold", False)) for name, text in row.items()}
        for row in table.rows
    ]
    return markdown_table(replace(table, rows=rows))


def _csv(table: Table) -> str:
    columns = table.columns
    rows = [[row[name] for name in columns] for row in table.rows]
    return csv_text([columns, *rows]).rstrip("\n")


def _is_meant(cell: CellRuns, name: str) -> bool:
    """Whether a name means this cell. `all` may stand for its backbone or its method."""
    if axis := axis_of_all(name) if "+" in name else None:
        return answers_to_all(cell, name, axis, cell.variant)
    return answers_to(cell, name)
