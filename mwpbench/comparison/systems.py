"""From what a user names to a system's outcomes."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mwpbench.errors import MwpbenchError
from mwpbench.records.finding import Scope, find_cell
from mwpbench.scoring import judge_file
from mwpbench.stats.variance import Outcomes


@dataclass(frozen=True)
class System:
    """What it got right, by metric and fold. Each fold's problems are (id, group) pairs."""

    title: str
    dataset: str
    split: str
    headline: str
    folds_total: int
    seeds: list[str]
    problems: dict[int, list[tuple[str, str | None]]]
    outcomes: dict[str, dict[int, Outcomes]]
    own_data: str | None  # for a user's dataset, its protocol, which names its contents
    missing: int = 0


def is_file(name: str | Path) -> bool:
    return os.access(name, os.F_OK) and Path(name).is_file()


def from_file(path: Path, dataset: str, split: str | None, fold: int | None) -> System:
    """A problem without a prediction is wrong."""
    judged = judge_file(path, dataset, split, fold)
    about, seeds = judged.corpus.dataset, judged.seeds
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
    listed = {at: [(p.question.id, p.group) for p in own] for at, own in judged.folds.items()}
    names = str(path), about.name, judged.split, about.metric
    own_data = about.protocol if about.contents else None
    return System(*names, about.folds, seeds, listed, outcomes, own_data, judged.missing)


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
    about, problems = board.about, {fold: board.problems[fold].problems for fold in folds}
    names = (
        f"{cell.title} [{board.title}]",
        about["dataset"],
        about["split"],
        about["metric"],
    )
    own_data = about["protocol"] if "reading" in about else None
    return System(*names, about["folds"], list(map(str, seeds)), problems, outcomes, own_data)
