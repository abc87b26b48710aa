"""Naming cells and boards by what sets each apart from the others, and never by a hash.

A cell's label starts as the settings that its user changed. But defaults and code can change
between sweeps, so it also names whatever else differs among the board's cells of one solver.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, TypeVar

from mwpbench.results.boards import VERSIONS, Board, CellRuns
from mwpbench.run_settings import KNOWLEDGE, PARSER
from mwpbench.settings import as_typed

T = TypeVar("T")

CODE = "code"  # the key in a label that says when a user's code was saved


def label_all(boards: list[Board]) -> None:
    """Give each board a title of its own, and each of its cells a name and a title of their own."""
    cells = [cell for board in boards for cell in board.cells.values()]
    for cell in cells:
        cell.label = dict(cell.info.changes)
    _label_older_versions(cells)
    for board in boards:
        _label_cells(board)
    _mark_boards(boards)


def _label_cells(board: Board) -> None:
    cells = list(board.cells.values())
    # The external systems `GPT-4` and `GPT 4` share a short name.
    spellings = Counter(short for short, _ in {(c.info.method, c.given_name) for c in cells})
    for cell in cells:
        cell.method = cell.given_name if spellings[cell.info.method] > 1 else cell.info.method
    for alike in _groups(cells, _solver_and_versions):
        _label_defaults(alike)
        if any(cell.info.code != alike[0].info.code for cell in alike):
            _label_code(alike)
    for axis in "preset", "backbone", "method":
        for sharing in _groups(cells, partial(_config, axis=axis)):
            _label_edited_config(sharing, axis)
    for twins in _groups(cells, lambda cell: cell.name):
        _label_twins(twins)
    for sharing in _groups(cells, lambda cell: cell.info.backbone):
        _label_missing_parser(sharing)
    for twins in _groups(cells, lambda cell: cell.title):
        _number(twins)
    board.cells = dict(sorted(board.cells.items(), key=lambda entry: entry[1].name))


def _groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The groups of items that share a key, leaving out those that are alone."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [group for group in groups.values() if len(group) > 1]


def version_of(cell: CellRuns, axis: str) -> int:
    """The version of a cell's backbone or method. The first records state none."""
    return max(record.run.versions.get(axis, 1) for record in cell.records.values())


def _solver_and_versions(cell: CellRuns) -> tuple[object, ...]:
    return cell.info.backbone, cell.method, *(version_of(cell, axis) for axis in VERSIONS)


def _label_older_versions(cells: list[CellRuns]) -> None:
    """Name the version of a backbone or a method if there is a later one, on any board."""
    for axis, key in VERSIONS.items():
        newest: Counter[str] = Counter()
        for cell in cells:
            name = getattr(cell.info, axis)
            newest[name] = max(newest[name], version_of(cell, axis))
        for cell in cells:
            version = version_of(cell, axis)
            is_older = version < newest[getattr(cell.info, axis)] or axis in cell.info.superseded
            if is_older and not cell.is_external:
                cell.label[key] = version


def _label_defaults(cells: list[CellRuns]) -> None:
    """Name each setting whose default was not the same for all these cells."""
    defaults = {cell: _defaults(cell) for cell in cells}
    for key in sorted({key for own in defaults.values() for key in own}):
        having = [cell for cell in cells if key in defaults[cell]]
        if len({as_typed(defaults[cell][key]) for cell in having}) > 1:
            for cell in having:
                cell.label[key] = defaults[cell][key]


def _config(cell: CellRuns, axis: str) -> tuple[str, int]:
    """The name and version of a cell's preset, backbone or method."""
    return getattr(cell.info, axis), version_of(cell, axis)


def _label_edited_config(cells: list[CellRuns], axis: str) -> None:
    """Name what differs among cells that should have it in common, by sharing this config."""
    defaults = {cell: _defaults(cell) for cell in cells}
    inherited = {cell: cell.info.inherited.get(axis, []) for cell in cells}
    for key in sorted({key for keys in inherited.values() for key in keys}):
        having = [cell for cell in cells if key in inherited[cell] and key in defaults[cell]]
        if len({as_typed(defaults[cell][key]) for cell in having}) > 1:
            for cell in having:
                cell.label[key] = defaults[cell][key]
    if len({cell.info.code.get(axis) for cell in cells}) > 1:
        _label_code(cells)


def _defaults(cell: CellRuns) -> dict[str, Any]:
    """The settings of a cell that its user left as they were, and that can change a result."""
    run = cell.info
    if "tuned" in run.changes:  # each fold has its own
        return {}
    left_out = {"validate", *run.changes, *run.not_in_id}
    return {key: value for key, value in cell.settings.items() if key not in left_out}


def _label_code(cells: list[CellRuns]) -> None:
    """Say of each cell when its code was saved."""
    by_code = defaultdict(list)
    for cell in cells:
        by_code[str(sorted(cell.info.code.items()))].append(cell)
    for same in by_code.values():
        times = (record.run.code_edited for cell in same for record in cell.records.values())
        saved = min(filter(None, times), default="original")
        for cell in same:
            cell.label[CODE] = saved


def _label_twins(cells: list[CellRuns]) -> None:
    """Tell apart cells of one name: by what `auto` came to, or by a setting that only some have."""
    facts = {cell: _defaults(cell) | _side_inputs(cell) for cell in cells}
    for key in sorted({key for own in facts.values() for key in own}):
        if len({as_typed(own.get(key)) for own in facts.values()}) > 1:
            for cell in cells:
                if key in facts[cell]:
                    cell.label[key] = facts[cell][key]
    for twins in _groups(cells, lambda cell: cell.name):
        _number(twins)


def _label_missing_parser(cells: list[CellRuns]) -> None:
    """Name the cells of a backbone that ran without a parser, if others of it had one."""
    parsers = {cell: _side_inputs(cell).get(PARSER) for cell in cells}
    if "spacy" in parsers.values():
        for cell in cells:
            if parsers[cell] == "none":
                cell.label[PARSER] = "none"


def _side_inputs(cell: CellRuns) -> dict[str, Any]:
    if not cell.results:
        return {}
    made_with = cell.results[0].made_with
    used = {PARSER: "spacy" if made_with.parser else "none", KNOWLEDGE: made_with.knowledge_base}
    return {key: value for key, value in used.items() if key in cell.settings}


def _number(cells: list[CellRuns]) -> None:
    """The last resort, for cells that differ in nothing that their records show."""
    for number, cell in enumerate(sorted(cells, key=lambda cell: cell.info.cell_key), start=1):
        cell.label["variant"] = number


def _mark_boards(boards: list[Board]) -> None:
    """Mark the boards that would have one title, as two files of one name would give them."""
    for alike in _groups(boards, lambda board: board.title):
        marks = [_contents(board) for board in alike]
        for number, (board, mark) in enumerate(zip(alike, marks, strict=True), start=1):
            board.mark = mark if mark and marks.count(mark) == 1 else f"edition {number}"


def _contents(board: Board) -> str:
    """The contents of a board's user datasets, as their protocols name them."""
    named = [key for key in (board.info.contents, board.contents_trained_on) if key]
    return f"contents {' and '.join(named)}" if named else ""
