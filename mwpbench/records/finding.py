"""From what a user names to a cell or a run."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from mwpbench.errors import MwpbenchError, excerpt, unknown
from mwpbench.records.boards import Board, CellRuns
from mwpbench.records.collect import collect, collect_runs
from mwpbench.runs.folder import RunFolder

_CELL = re.compile(
    r"(?:(?P<sweep>.+):|(?=\S+\+))(?P<names>[^:+ ]+(?:\+[^:+ ]+)?)(?: (?P<variant>[\w.]+=.*))?"
)
_CELLS_LISTED = 12


@dataclass(frozen=True)
class Scope:
    """What narrows a name down to one cell, or tells a file's problems."""

    dataset: str | None = None
    preset: str | None = None
    split: str | None = None
    fold: int | None = None
    models_only: bool = False


def find_cell(name: str, scope: Scope) -> tuple[Board, CellRuns]:
    """A run's folder, a sweep with one cell, or `[SWEEP:]backbone+method[ key=value…]`."""
    path = Path(name)
    named = None if os.access(path, os.F_OK) else _CELL.fullmatch(name)
    if not (named or os.access(path, os.F_OK)):
        raise MwpbenchError(
            f"{excerpt(name, 200)} is no file or folder, nor a cell such as results:gts+ori"
        )
    sweep = Path(named["sweep"] or "results") if named else path
    run = RunFolder(sweep)
    wanted = {"dataset": scope.dataset, "preset": scope.preset, "split": scope.split}
    found = [
        (board, cell)
        for board in (collect_runs([run]) if run.is_run else collect([sweep]))
        if all(value is None or _names(value, board.about[key]) for key, value in wanted.items())
        for cell in board.cells.values()
        if cell.finished
    ]
    if not found:
        narrowed = "".join(f" of {key} {value}" for key, value in wanted.items() if value)
        raise MwpbenchError(f"{sweep} has no finished run{narrowed}")
    if named:
        key = _key(named["names"], named["variant"] or "")
        known = {cell.name for _, cell in found}
        exact = [pair for pair in found if key in _keys(pair[1])]
        # Without settings, a name that has no plain cell stands for its variants.
        alike = [pair for pair in found if key in _keys(replace(pair[1], variant=""))]
        found = exact or alike
        if not found:
            raise unknown(f"cell in {sweep}", name.removeprefix(f"{named['sweep']}:"), known)
    if scope.models_only:
        found = [pair for pair in found if not pair[1].is_external] or found
    found = list({cell.about["cell_key"]: (board, cell) for board, cell in found}.values())
    if len(found) > 1:
        listed = "".join(f"\n  {c.name} ({b.title})" for b, c in found[:_CELLS_LISTED])
        raise MwpbenchError(
            f"{name} could be any of {len(found)} cells. Name one as {sweep}:backbone+method, "
            f"and narrow it with --dataset, --preset or --split:{listed}"
        )
    return found[0]


def finished_run(name: str | Path) -> RunFolder:
    """Of a cell's runs, that of the first seed and fold."""
    folder = RunFolder(Path(name))
    if os.access(name, os.F_OK) and folder.is_run:
        if not folder.done:
            raise MwpbenchError(f"{name}: this run is not done")
        return folder
    _, cell = find_cell(str(name), Scope(models_only=True))
    for record in cell.finished.values():
        if record.folder:
            return record.folder
    raise MwpbenchError(f"{name} has compact records only, not the runs' own folders")


def _names(given: str, stored: str) -> bool:
    """A user's dataset is stored under its file's name."""
    return stored.strip("./").lower() in (given.lower(), Path(given).name.lower())


def _keys(cell: CellRuns) -> list[tuple[str, set[str]]]:
    backbone, method = cell.about["backbone"], cell.about["method"]
    alone = [_key(method, cell.variant)] if cell.stands_alone else []
    return [_key(f"{backbone}+{method}", cell.variant), *alone]


def _key(names: str, variant: str) -> tuple[str, set[str]]:
    """Spellings that differ in case, punctuation or order name the same cell."""
    settings = {re.sub(r"(?<==)(-?[0-9]+)\.0$", r"\1", word) for word in variant.lower().split()}
    return re.sub(r"[^a-z0-9+]", "", names.lower()), settings
