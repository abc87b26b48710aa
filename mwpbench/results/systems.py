"""A system to compare: a cell, a run or a file of predictions, with its outcomes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mwpbench.errors import MwpbenchError
from mwpbench.results.finding import Scope, find_cell
from mwpbench.results.standings import caveats
from mwpbench.scoring.predictions_file import judge_file
from mwpbench.stats.choice import Side
from mwpbench.tabular.renaming import Renaming


@dataclass(frozen=True)
class System:
    """A solver's predictions, judged, with what `compare` checks and prints about them."""

    title: str
    dataset: str
    split: str
    headline: str  # the dataset's metric
    folds_total: int
    problems: dict[int, list[tuple[str, str | None]]]  # each fold's ids and groups, in order
    sides: dict[str, Side]  # its outcomes, by metric
    user_data: str | None  # for a user dataset, its protocol, which names its contents
    missing: int = 0  # how many predictions its file lacks
    caveats: tuple[str, ...] = ()
    renamed: frozenset[str] = frozenset()  # the roles that `--columns` gave to its columns


def from_file(
    path: Path, dataset: str, split: str | None, fold: int | None, renaming: Renaming
) -> System:
    """Judge a file of predictions. A problem without one is wrong."""
    judged = judge_file(path, dataset, split, fold, renaming)
    info, metrics = judged.corpus.dataset, ["answer_accuracy", "equation_accuracy"]
    metrics += ["option_accuracy"] * judged.has_options
    listed = {at: [(p.question.id, p.group) for p in fold] for at, fold in judged.folds.items()}
    return System(
        title=str(path),
        dataset=info.name,
        split=judged.split,
        headline=info.metric,
        folds_total=info.folds,
        problems=listed,
        sides={m: Side(np.array(judged.verdicts(m)), judged.seeds, is_file=True) for m in metrics},
        user_data=info.protocol if info.contents else None,
        missing=judged.missing,
        renamed=judged.renamed,
    )


def from_records(name: str | Path, scope: Scope) -> System:
    board, cell = find_cell(str(name), scope)
    folds = cell.folds if scope.fold is None else [scope.fold]
    if not cell.seeds_with(folds):
        raise MwpbenchError(f"{name}: it has no finished run of fold {scope.fold}")
    info = board.info
    return System(
        title=f"{cell.title} [{board.title}]",
        dataset=info.dataset,
        split=info.split,
        headline=info.metric,
        folds_total=info.folds,
        problems={fold: board.problems[fold].problems for fold in folds},
        sides={metric: cell.side(metric, folds) for metric in filter(cell.has, board.metrics)},
        user_data=info.protocol if info.reading else None,
        caveats=tuple(caveats(board, cell)),
    )
