"""Pairing the cells that two names such as `results:all+mine` stand for."""

from collections import defaultdict
from functools import cache, partial
from itertools import product

from mwpbench.errors import MwpbenchError, unknown
from mwpbench.results.boards import Board, CellRuns, table_order
from mwpbench.results.effects import Axis, Effect
from mwpbench.results.finding import Scope, answers_to_all, cells_in_scope, sweep_and_cell

# A board's cells that a name stands for, by the name of their backbone or method.
_Family = dict[str, CellRuns]


def named_effects(
    first: str, second: str, over: Axis, scope: Scope, metric: str | None
) -> list[Effect]:
    """The effect of one name against the other, on each dataset that has a pair of their cells."""
    read = cache(partial(cells_in_scope, scope=scope))
    families = []
    for name in first, second:
        sweep, cell_name = sweep_and_cell(name)
        families.append(_families(read(sweep), str(cell_name), over, scope))
    matched = [
        (board, other, [(own[name], theirs[name]) for name in own if name in theirs])
        for (board, own), (other, theirs) in product(*(found.items() for found in families))
        if own.keys() & theirs.keys() and _have_the_same_problems(board, other, scope)
    ]
    # Two presets are set against each other only where the sides have none in common.
    matched = [m for m in matched if m[0].info.preset == m[1].info.preset] or matched
    matched = [m for m in matched if m[0].info.data_key == m[1].info.data_key] or matched
    if not matched:
        raise MwpbenchError(f"{first} and {second} have no {over} in common on the same problems")
    effects = []
    for board, other, pairs in matched:
        measured = metric or board.info.metric
        if measured not in (metrics := {*board.metrics} & {*other.metrics}):
            raise unknown(f"metric of {board.info.dataset}", measured, metrics)
        effects.append(Effect(board, pairs, over, measured, scope.fold, second_board=other))
    _check_one_of_each(effects)
    return effects


def _families(
    cells: list[tuple[Board, CellRuns]], name: str, over: Axis, scope: Scope
) -> dict[Board, _Family]:
    cells = [(board, cell) for board, cell in cells if not cell.lacks_backbone]
    if not cells:
        raise MwpbenchError(f"{name} needs cells with a backbone, and there are none")
    named = [entry for entry in cells if answers_to_all(entry[1], name, over, entry[1].variant)]
    if not named:  # without settings, a name that has no default cell stands for its one variant
        named = [entry for entry in cells if answers_to_all(entry[1], name, over, "")]
    if not named:
        raise unknown("cell", name, {_with_all(cell, over) for _, cell in cells})
    if len({"tuned" if cell.tuning_trials else cell.variant for _, cell in named}) > 1:
        meant = "".join(f"\n  {one}" for one in sorted({_with_all(c, over) for _, c in named}))
        raise MwpbenchError(
            f"{name} could be any of these, which differ in their settings or code. Give one full "
            f"name in quotes, or take the other runs out with `mwpbench remove`:{meant}"
        )
    families: dict[Board, _Family] = defaultdict(dict)
    for board, cell in sorted(named, key=lambda entry: table_order(entry[1])):
        if not board.info.evaluation and cell.seeds_with(board.folds_within(scope.fold)):
            families[board][getattr(cell.info, over)] = cell
    if not families:
        lack = "all its folds: pass --fold" if scope.fold is None else f"the fold {scope.fold}"
        raise MwpbenchError(f"no cell of {name} has {lack}")
    return dict(sorted(families.items(), key=lambda entry: entry[0].title))


def _with_all(cell: CellRuns, over: Axis) -> str:
    solver = f"all+{cell.method}" if over == "backbone" else f"{cell.info.backbone}+all"
    return f"{solver} {cell.variant}".strip()


def _have_the_same_problems(board: Board, other: Board, scope: Scope) -> bool:
    own, theirs = ((b.info.contents or b.info.dataset, b.info.split) for b in (board, other))
    folds = board.folds_within(scope.fold)
    return own == theirs and board.listed(folds) == other.listed(folds)


def _check_one_of_each(effects: list[Effect]) -> None:
    """Refuse to take a mean over presets or splits, or over two tables of one dataset."""
    infos = [effect.board.info for effect in effects]
    is_alike = len({(info.preset, info.split) for info in infos}) == 1
    if not is_alike or len({info.dataset for info in infos}) < len(infos):
        titles = "".join(f"\n  {effect.board.title}" for effect in effects)
        raise MwpbenchError(
            f"these are on tables that cannot be averaged. Narrow them with --dataset, --preset "
            f"or --split:{titles}"
        )
