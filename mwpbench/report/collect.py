"""Gathering runs into cells, and cells into boards of those that may be compared."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from mwpbench.metrics import METRIC_FIELDS
from mwpbench.runs.folder import RunFolder, run_folders
from mwpbench.runs.format import damaged
from mwpbench.stats.variance import Groups, Outcomes


@dataclass(frozen=True)
class Finished:
    folder: RunFolder
    result: dict[str, Any]
    outcomes: dict[str, Outcomes]  # by metric, each [problems]


@dataclass
class CellRuns:
    """The runs that differ only in seed and fold. `about` is any one's description."""

    about: dict[str, Any]
    variant: str
    planned: set[tuple[int, int]] = field(default_factory=set)
    finished: dict[tuple[int, int], Finished] = field(default_factory=dict)

    @property
    def title(self) -> str:
        titles = self.about["titles"]
        return f"{titles['backbone']} + {titles['method']}" + (
            f" ({self.variant})" if self.variant else ""
        )

    @property
    def changes(self) -> set[str]:
        """The variant's `key=value` entries."""
        return set(filter(None, re.split(r" (?=[\w.]+=)", self.variant)))

    @property
    def substitutes(self) -> list[str]:
        made = (result["provenance"]["substitutes"] for result in self.results)
        return sorted({f"{role}: {what}" for own in made for role, what in own.items()})

    @cached_property
    def folds(self) -> list[int]:
        """The folds that are counted: all of them, or failing that the most that any seed has."""
        by_seed: dict[int, list[int]] = {}
        for seed, fold in sorted(self.finished):
            by_seed.setdefault(seed, []).append(fold)
        return max(by_seed.values(), key=len, default=[])

    @cached_property
    def seeds(self) -> list[int]:
        """The seeds that have all of those folds."""
        seeds = sorted({seed for seed, _ in self.finished})
        return [seed for seed in seeds if all((seed, fold) in self.finished for fold in self.folds)]

    @property
    def complete(self) -> bool:
        return len(self.folds) == self.about["folds"]

    @property
    def results(self) -> list[dict[str, Any]]:
        return [self.finished[seed, fold].result for seed in self.seeds for fold in self.folds]

    @property
    def seconds_per_run(self) -> float:
        return fmean(result["seconds"]["total"] for result in self.results)

    def outcomes(self, metric: str) -> Outcomes:
        """Each seed's folds, joined into one row."""
        runs = ([self.finished[seed, fold] for fold in self.folds] for seed in self.seeds)
        return np.stack([np.concatenate([run.outcomes[metric] for run in row]) for row in runs])


@dataclass
class Board:
    """Cells with one dataset, training file, split and preset."""

    about: dict[str, Any]
    cells: dict[str, CellRuns] = field(default_factory=dict)
    metrics: list[str] = field(default_factory=list)
    # For each fold, every problem's id and group, and the file that they were first read from.
    problems: dict[int, tuple[list[tuple[str, str | None]], Path]] = field(default_factory=dict)

    def groups(self, folds: Iterable[int]) -> Groups | None:
        listed = [problem for fold in folds for problem in self.problems[fold][0]]
        if not any(group for _, group in listed):
            return None
        keys = [f"group {group}" if group else f"id {name}" for name, group in listed]
        return np.unique(keys, return_inverse=True)[1]


def collect(sweeps: Iterable[Path]) -> list[Board]:
    return collect_runs(folder for sweep in sweeps for folder in run_folders(sweep))


def collect_runs(runs: Iterable[RunFolder]) -> list[Board]:
    """A run that is in several folders counts once."""
    folders: dict[str, RunFolder] = {}
    for folder in runs:
        if not (folder.path.name in folders and folders[folder.path.name].done):
            folders[folder.path.name] = folder
    boards: dict[tuple[Any, ...], Board] = {}
    for _, folder in sorted(folders.items()):
        done = folder.done
        record = folder.read_result() if done else folder.read_config()
        run = record["run"]
        key = run["dataset"], run["split"], bool(run["train_file"]), run["preset"], run["data_key"]
        board = boards.setdefault(key, Board(run))
        cell = board.cells.setdefault(run["cell_key"], CellRuns(run, run["variant"]))
        cell.planned.add((run["seed"], run["fold"]))
        if done:
            cell.finished[run["seed"], run["fold"]] = _finished(board, folder, record)
    for board in boards.values():
        _tell_namesakes_apart(board)
    return [boards[key] for key in sorted(boards)]


def _finished(board: Board, folder: RunFolder, result: dict[str, Any]) -> Finished:
    rows = folder.read_predictions()
    if len(rows) != result["problems"]["scored"]:
        raise damaged(
            folder.predictions, f"it has {len(rows)} of {result['problems']['scored']} lines"
        )
    problems = [(row["id"], row.get("group")) for row in rows]
    known, source = board.problems.setdefault(result["run"]["fold"], (problems, folder.predictions))
    if problems != known:
        raise damaged(folder.predictions, f"its problems are not those of {source}")
    board.metrics = board.metrics or [name for name in METRIC_FIELDS if name in result["metrics"]]
    columns = {
        name: [row.get(METRIC_FIELDS[name]) is True for row in rows] for name in board.metrics
    }
    return Finished(folder, result, {name: np.array(column) for name, column in columns.items()})


def _tell_namesakes_apart(board: Board) -> None:
    """Two releases may define a preset or a component differently. Their runs stay two cells."""
    uses = Counter(cell.title for cell in board.cells.values())
    for key, cell in board.cells.items():
        if uses[cell.title] > 1:
            cell.variant = f"{cell.variant} config={key}".strip()
