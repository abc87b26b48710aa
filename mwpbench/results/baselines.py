"""The one rule by which a cell's baseline is chosen. docs/statistics.md states it."""

from collections.abc import Iterator

from mwpbench.results.boards import VERSIONS, CellRuns
from mwpbench.results.labels import version_of
from mwpbench.run_settings import PARSER


def baseline_of(cell: CellRuns, table: list[CellRuns]) -> CellRuns | None:
    """The nearest fair cell of the first reference that has one."""
    others = [other for other in table if other is not cell]
    for candidates in _references(cell, others):
        if nearest := nearest_fair(cell, candidates):
            return nearest
    return None


def nearest_fair(cell: CellRuns, candidates: list[CellRuns]) -> CellRuns | None:
    """The nearest of the candidates that a cell may be tested against."""
    fair = [other for other in candidates if _is_fair(cell, other)]
    fair.sort(key=lambda other: other.info.code_edited or "", reverse=True)  # wins a tie
    return min(fair, key=lambda other: _distance(cell, other), default=None)


def _references(cell: CellRuns, others: list[CellRuns]) -> Iterator[list[CellRuns]]:
    """Yield the cells of the reference solver, and then those to meet if it has none."""
    names = cell.presentation.baselines
    own = _solver(cell)
    method = names.get("method", "")
    changes_backbone = cell.lacks_backbone or cell.info.method == method
    reference = names.get("backbone", "") if changes_backbone else cell.info.backbone, method
    if reference != own:
        yield [other for other in others if _solver(other) == reference]
    if cell.label:
        yield [other for other in others if _solver(other) == own and not other.label]
    if cell.lacks_backbone:  # it has no natural reference, and so meets the table's first
        ordered = sorted(
            [cell, *others], key=lambda c: (c.lacks_backbone, c.info.method != method, c.name)
        )
        yield [first for first in ordered[:1] if first is not cell]


def _solver(cell: CellRuns) -> tuple[str, str]:
    return cell.info.backbone, cell.info.method


def _is_fair(cell: CellRuns, other: CellRuns) -> bool:
    """Whether the other's label names no setting that this cell has with another value.

    Two methods must also have run under the same code of their backbone.
    """
    if cell.lacks_backbone or (cell.tuning_trials and other.tuning_trials):
        return True
    is_same_backbone = cell.info.backbone == other.info.backbone
    is_edited = cell.info.code.get("backbone") != other.info.code.get("backbone")
    if is_same_backbone and is_edited and cell.info.method != other.info.method:
        return False
    version = {VERSIONS["backbone"]: version_of(cell, "backbone")}
    own = cell.settings | cell.info.changes | version
    if PARSER in cell.label:  # what `auto` came to
        own[PARSER] = cell.label[PARSER]
    return all(own.get(key, value) == value for key, value in other.label.items())


def _distance(cell: CellRuns, other: CellRuns) -> tuple[bool, bool, int]:
    """Being tuned alike counts first, then the backbone's code, and then the labels."""
    keys = cell.label.keys() | other.label.keys()
    return (
        bool(cell.tuning_trials) != bool(other.tuning_trials),
        cell.info.code.get("backbone") != other.info.code.get("backbone"),
        sum(cell.label.get(key, ...) != other.label.get(key, ...) for key in keys),
    )
