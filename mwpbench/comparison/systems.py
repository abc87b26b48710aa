"""From what a user names to a system's outcomes."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mwpbench.data.catalog import find_dataset
from mwpbench.errors import MwpbenchError, excerpt, unknown
from mwpbench.records.boards import Board, CellRuns
from mwpbench.records.collect import collect, collect_runs
from mwpbench.runs.folder import RunFolder
from mwpbench.scoring import judge_file
from mwpbench.stats.variance import Outcomes

_CELL = re.compile(r"(?:(?P<sweep>.+):)?(?P<names>[^:+ ]+\+[^:+ ]+)(?: (?P<variant>[\w.]+=.*))?")
_CELLS_LISTED = 12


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
    missing: int = 0


@dataclass(frozen=True)
class Scope:
    """What narrows a name down to one cell, or tells a file's problems."""

    dataset: str | None
    preset: str | None
    split: str | None
    fold: int | None


def is_file(name: str | Path) -> bool:
    return os.access(name, os.F_OK) and Path(name).is_file()


def from_file(path: Path, dataset: str, split: str, fold: int | None) -> System:
    """A problem without a prediction is wrong."""
    about, judged = find_dataset(dataset), judge_file(path, dataset, split, fold)
    seeds = sorted(judged.by_seed, key=lambda seed: (len(seed), seed))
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
    names = str(path), about.name, split, about.metric
    return System(*names, about.folds, seeds, listed, outcomes, judged.missing)


def from_records(name: str | Path, scope: Scope) -> System:
    board, cell = _find_cell(str(name), scope)
    folds = cell.folds if scope.fold is None else [scope.fold]
    seeds = cell.seeds_with(folds)
    if not seeds:
        raise MwpbenchError(f"{name}: it has no finished run of fold {scope.fold}")
    outcomes = {
        metric: {f: np.stack([cell.finished[s, f].outcomes[metric] for s in seeds]) for f in folds}
        for metric in board.metrics
    }
    about, problems = board.about, {fold: board.problems[fold].problems for fold in folds}
    names = (
        f"{cell.title} [{board.title}]",
        about["dataset"],
        about["split"],
        about["metric"],
    )
    return System(*names, about["folds"], list(map(str, seeds)), problems, outcomes)


def _find_cell(name: str, scope: Scope) -> tuple[Board, CellRuns]:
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
        if all(value is None or board.about[key] == value.lower() for key, value in wanted.items())
        for cell in board.cells.values()
        if cell.finished
    ]
    if not found:
        narrowed = "".join(f" of {key} {value}" for key, value in wanted.items() if value)
        raise MwpbenchError(f"{sweep} has no finished run{narrowed}")
    if named:
        key = _key(named["names"], named["variant"] or "")
        known = {cell.name for _, cell in found}
        found = [pair for pair in found if _key(pair[1].name.split()[0], pair[1].variant) == key]
        if not found:
            raise unknown(f"cell in {sweep}", name.removeprefix(f"{named['sweep']}:"), known)
    if len(found) > 1:
        listed = "".join(f"\n  {c.name} ({b.title})" for b, c in found[:_CELLS_LISTED])
        raise MwpbenchError(
            f"{name} could be any of {len(found)} cells. Name one as {sweep}:backbone+method, "
            f"and narrow it with --dataset, --preset or --split:{listed}"
        )
    return found[0]


def _key(names: str, variant: str) -> tuple[str, set[str]]:
    """Spellings that differ in case, punctuation or order name the same cell."""
    settings = {re.sub(r"(?<==)(-?[0-9]+)\.0$", r"\1", word) for word in variant.lower().split()}
    return re.sub(r"[^a-z0-9+]", "", names.lower()), settings
