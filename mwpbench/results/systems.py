"""A system to compare: a cell, a run or a file of predictions, with its outcomes."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mwpbench.errors import MwpbenchError
from mwpbench.results.caveats import caveats
from mwpbench.results.finding import Scope, find_cell
from mwpbench.scoring.predictions_file import judge_file
from mwpbench.stats.variance import Outcomes
from mwpbench.tabular.renaming import Renaming


@dataclass(frozen=True)
class System:
    """One side of a comparison."""

    title: str
    dataset: str
    split: str
    headline: str  # the dataset's metric
    folds_total: int
    seeds: list[str]
    problems: dict[int, list[tuple[str, str | None]]]  # each fold's ids and groups
    outcomes: dict[str, dict[int, Outcomes]]  # by metric and fold, [seeds, problems]
    user_data: str | None  # for a user's dataset, its protocol, which names its contents
    is_file: bool  # whether its predictions were made elsewhere
    missing: int = 0
    caveats: tuple[str, ...] = ()
    renamed: frozenset[str] = frozenset()  # the roles that `--columns` gave to its columns


def is_file(name: str | Path) -> bool:
    return os.access(name, os.F_OK) and Path(name).is_file()


def from_file(
    path: Path, dataset: str, split: str | None, fold: int | None, renaming: Renaming
) -> System:
    """Judge a file of predictions. A problem without one is wrong."""
    judged = judge_file(path, dataset, split, fold, renaming)
    info, seeds = judged.corpus.dataset, judged.seeds
    outcomes = {
        metric: {
            at: np.array([[judged.is_right(s, p, metric) for p in problems] for s in seeds])
            for at, problems in judged.folds.items()
        }
        for metric in [
            "answer_accuracy",
            "equation_accuracy",
            *["option_accuracy"] * judged.has_options,
        ]
    }
    listed = {at: [(p.question.id, p.group) for p in fold] for at, fold in judged.folds.items()}
    return System(
        title=str(path),
        dataset=info.name,
        split=judged.split,
        headline=info.metric,
        folds_total=info.folds,
        seeds=seeds,
        problems=listed,
        outcomes=outcomes,
        user_data=info.protocol if info.contents else None,
        is_file=True,
        missing=judged.missing,
        renamed=judged.renamed,
    )


def from_records(name: str | Path, scope: Scope) -> System:
    board, cell = find_cell(str(name), scope)
    folds = cell.folds if scope.fold is None else [scope.fold]
    seeds = cell.seeds_with(folds)
    if not seeds:
        raise MwpbenchError(f"{name}: it has no finished run of fold {scope.fold}")
    outcomes = {
        metric: {f: np.stack([cell.finished[s, f].outcomes[metric] for s in seeds]) for f in folds}
        for metric in filter(cell.has, board.metrics)
    }
    info = board.info
    return System(
        title=f"{cell.title} [{board.title}]",
        dataset=info.dataset,
        split=info.split,
        headline=info.metric,
        folds_total=info.folds,
        seeds=list(map(str, seeds)),
        problems={fold: board.problems[fold].problems for fold in folds},
        outcomes=outcomes,
        user_data=info.protocol if info.reading else None,
        is_file=cell.is_external,
        caveats=tuple(caveats(board, cell)),
    )
