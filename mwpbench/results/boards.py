"""Cells (runs that differ only in seed and fold) and boards (cells that may be compared)."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from mwpbench.results.record import FoldProblems, Record
from mwpbench.run_settings import MODEL, TRAIN_SHARE, TUNED
from mwpbench.scoring.outcome import METRIC_FIELDS
from mwpbench.settings import as_overrides
from mwpbench.solver import SUPERVISIONS
from mwpbench.stats.choice import Side
from mwpbench.stats.variance import Groups, Outcomes, numbered_groups
from mwpbench.store.records import Presentation, RunInfo, RunResult

# The keys in a label that name a version which is not the latest.
VERSIONS = {"backbone": "backbone.version", "method": "method.version"}


@dataclass(eq=False)
class CellRuns:
    """A cell: the runs that differ in nothing but seed and fold."""

    records: dict[tuple[int, int], Record] = field(default_factory=dict)  # by (seed, fold)
    # The settings that its name shows: its changes, and those that set it apart on its board.
    label: dict[str, Any] = field(default_factory=dict)
    method: str = ""  # its name, or an external system's given name if two shorten alike
    stem: str = ""  # the name of its page, which no other cell of the report has
    rivals: list[Record] = field(default_factory=list)  # other results of its runs, not counted

    @cached_property
    def info(self) -> RunInfo:
        """The first run's description, which but for id, seed and fold is that of all.

        If its changes became the defaults, it is that of a run which says so.
        """
        runs = (record.run for _, record in sorted(self.records.items()))
        return min(runs, key=lambda run: len(run.changes))

    @property
    def presentation(self) -> Presentation:
        return self.info.presentation

    @cached_property
    def finished(self) -> dict[tuple[int, int], Record]:
        return {run: record for run, record in sorted(self.records.items()) if record.done}

    @property
    def solver_title(self) -> str:
        return " + ".join(filter(None, [self.info.titles.backbone, self.info.titles.method]))

    @property
    def variant(self) -> str:
        """Its label as `key=value`, with spaces between."""
        return as_overrides(self.label)

    @property
    def title(self) -> str:
        return self.solver_title + (f" ({self.variant})" if self.variant else "")

    @property
    def lacks_backbone(self) -> bool:
        return not self.info.titles.backbone

    @property
    def is_external(self) -> bool:
        return self.info.kind == "external"

    @property
    def is_prompted(self) -> bool:
        """Whether it learns nothing here, so that it has no training for a seed to vary."""
        return self.info.supervision == "none" and not self.is_external

    @property
    def given_name(self) -> str:
        """The method's name, or an external system's as the user gave it."""
        title = self.info.titles.method
        return title.removesuffix(" (external)") if self.is_external else self.info.method

    def has(self, metric: str) -> bool:
        """Whether every finished run has this metric."""
        return all(metric in record.outcomes for record in self.finished.values())

    @property
    def name(self) -> str:
        """The name by which commands know it: `backbone+method key=value`."""
        backbone = "" if self.lacks_backbone else f"{self.info.backbone}+"
        return f"{backbone}{self.method} {self.variant}".strip()

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings of its runs."""
        return next(iter((self.finished or self.records).values())).settings

    @property
    def train_share(self) -> float:
        return float(self.settings.get(TRAIN_SHARE, 1))

    @property
    def prompted_model(self) -> str | None:
        return self.info.changes.get(MODEL)

    @cached_property
    def tuning_trials(self) -> int:
        return max((result.settings.get(TUNED, 0) for result in self.results), default=0)

    @property
    def departures(self) -> dict[str, tuple[Any, Any]]:
        """Its method's settings that are not the paper's, apart from those that its label shows."""
        return {key: both for key, both in self.info.departures.items() if key not in self.label}

    @property
    def beyond_paper(self) -> dict[str, Any]:
        """Its label, without the changes that only bring back a value of its paper."""
        return {key: self.label[key] for key in sorted(self.label) if key not in self.info.restored}

    @property
    def substitutes(self) -> list[str]:
        used = (result.made_with.substitutes.items() for result in self.results)
        return sorted({f"{role}: {what}" for entries in used for role, what in entries})

    @cached_property
    def folds(self) -> list[int]:
        """The folds that are counted: all of them, or failing that the most that any seed has."""
        by_seed: dict[int, list[int]] = {}
        for seed, fold in self.finished:
            by_seed.setdefault(seed, []).append(fold)
        return max(by_seed.values(), key=len, default=[])

    @cached_property
    def seeds(self) -> list[int]:
        return self.seeds_with(self.folds)

    @property
    def complete(self) -> bool:
        return len(self.folds) == self.info.folds

    @property
    def counted(self) -> list[Record]:
        """The runs that are in its score, seed by seed."""
        return [self.finished[seed, fold] for seed in self.seeds for fold in self.folds]

    @property
    def results(self) -> list[RunResult]:
        return [record.result for record in self.counted if record.result]

    @property
    def processor(self) -> str:
        """The one that made most of its runs."""
        return next(iter(self.seconds_by_processor))

    @property
    def seconds_per_run(self) -> float:
        """The mean time of its runs on `processor`. Times on others are not mixed in."""
        return self.seconds_by_processor[self.processor]

    @cached_property
    def seconds_by_processor(self) -> dict[str, float]:
        """The mean seconds of a run on each processor, the one that made the most runs first."""
        seconds = defaultdict(list)
        for result in self.results:
            seconds[result.made_with.processor].append(result.seconds.total)
        ordered = sorted(seconds, key=lambda processor: (-len(seconds[processor]), processor))
        return {processor: fmean(seconds[processor]) for processor in ordered}

    @property
    def trainings(self) -> frozenset[str]:
        """The ids under which its counted runs were trained. Copies have their originals'."""
        return frozenset(r.provenance.get("trained_as", r.run.id) for r in self.results)

    @property
    def is_superseded(self) -> bool:
        """Whether its backbone or its method has a later version."""
        return any(key in self.label for key in VERSIONS.values())

    def seeds_with(self, folds: list[int]) -> list[int]:
        """The seeds that count on these folds. A prompted model's equal seeds count once."""
        seeds = self.finished_seeds(folds)
        if self.is_prompted and len(seeds) > 1:
            results = ([self.finished[seed, fold].result for fold in folds] for seed in seeds)
            kinds = {str([(run.outcomes, run.samples) for run in row if run]) for row in results}
            return seeds[:1] if len(kinds) == 1 else seeds
        return seeds

    def finished_seeds(self, folds: list[int]) -> list[int]:
        """The seeds that have finished all these folds."""
        seeds = sorted({seed for seed, _ in self.finished})
        return [seed for seed in seeds if all((seed, fold) in self.finished for fold in folds)]

    def side(self, metric: str, folds: list[int] | None = None) -> Side:
        """Its outcomes and seeds, as one side of a significance test."""
        seeds = self.seeds_with(folds or self.folds)
        is_file = self.is_external or self.is_prompted
        return Side(self.outcomes(metric, folds), list(map(str, seeds)), is_file)

    def outcomes(self, metric: str, folds: list[int] | None = None) -> Outcomes:
        """Right or wrong, [seeds, problems], over these folds (by default, the counted ones)."""
        folds = folds or self.folds
        runs = ([self.finished[seed, fold] for fold in folds] for seed in self.seeds_with(folds))
        return np.stack([np.concatenate([run.outcomes[metric] for run in row]) for row in runs])


@dataclass(eq=False)
class Board:
    """A leaderboard: cells of one dataset, training file, split and preset, and external ones."""

    cells: dict[str, CellRuns] = field(default_factory=dict)
    problems: dict[int, FoldProblems] = field(default_factory=dict)  # by fold
    mark: str = ""  # what tells it from other boards that would have its title
    stem: str = ""  # its name in files and links, which no other board of the report has
    _groups: dict[tuple[int, ...], Groups | None] = field(default_factory=dict)

    @cached_property
    def info(self) -> RunInfo:
        return self._trained_cells[0].info

    @property
    def _trained_cells(self) -> list[CellRuns]:
        cells = list(self.cells.values())
        return [cell for cell in cells if not cell.is_external] or cells

    @cached_property
    def metrics(self) -> list[str]:
        """The metrics that every finished run has. External and prompted ones may lack some."""
        finished = [cell for cell in self.cells.values() if cell.finished]
        trained = (c for c in finished if not c.is_external and c.info.supervision != "none")
        cells = list(trained) or finished
        return [name for name in METRIC_FIELDS if cells and all(c.has(name) for c in cells)]

    @property
    def title(self) -> str:
        """Its title, which no other board of the report has."""
        return self.titled()

    def titled(self, *, preset: bool = True, probe: bool = True, mark: bool = True) -> str:
        """Its title, with or without these parts."""
        info = self.info
        words = [info.titles.dataset]
        if info.kind == "external":
            words.append("external systems")
        elif preset:
            words.append(f"preset {info.preset}")
        if info.ranked_apart:
            words.append(as_overrides(info.ranked_apart))
        if self.trained_on:
            words.append(f"trained on {self.trained_on}")
        if "validate" in info.changes:  # only a transfer names it there
            words.append("without its validation data")
        if self.probe and probe:
            words.append(f"probe {self.probe}")
        if info.split == "all":
            words.append("all problems")
        if info.split == "valid":
            words.append("validation data, not test results")
        if self.mark and mark:
            words.append(self.mark)
        return ", ".join(words)

    @property
    def trained_on(self) -> str:
        """What its cells were trained on; empty if that is the dataset's own training part."""
        evaluation = self.info.evaluation
        dataset = evaluation.title if evaluation and evaluation.is_transfer else None
        return " with ".join(filter(None, [dataset, self.info.train_file]))

    @property
    def contents_trained_on(self) -> str | None:
        """For a transfer from a user's dataset, that dataset's digest."""
        evaluation = self.info.evaluation
        return evaluation.contents if evaluation and evaluation.is_transfer else None

    @property
    def is_transfer(self) -> bool:
        """Whether its cells were trained on another dataset than they were tested on."""
        return bool(self.info.evaluation and self.info.evaluation.is_transfer)

    @property
    def probe(self) -> str | None:
        return self.info.evaluation.probe if self.info.evaluation else None

    @property
    def default_cells(self) -> list[CellRuns]:
        """The trained cells that stand for their solvers, on equal terms.

        They change no setting but those that all of them change alike, unless each was tuned.
        """
        cells = self._trained_cells
        tuned = {cell.solver_title for cell in cells if cell.tuning_trials}
        if len(tuned) == len(cells):
            return cells
        shared = shared_label(cells)
        return [cell for cell in cells if cell.label == shared]

    @property
    def main_cells(self) -> list[CellRuns]:
        """The default cells, and all those of the solvers that have none. The rest are variants."""
        defaults = self.default_cells
        covered = {cell.solver_title for cell in defaults}
        cells = self.cells.values()
        return [cell for cell in cells if cell in defaults or cell.solver_title not in covered]

    @property
    def most_folds(self) -> list[int]:
        """The folds of the cell that has the most: all of them, once any cell is complete."""
        return max((cell.folds for cell in self.cells.values()), key=len)

    @property
    def problem_count(self) -> int:
        """How many problems its fullest cell is scored on."""
        return len(self.listed(self.most_folds))

    def folds_within(self, fold: int | None) -> list[int]:
        """The folds that a comparison covers: the one that is named, or else all."""
        return list(range(self.info.folds)) if fold is None else [fold]

    def listed(self, folds: Iterable[int]) -> list[tuple[str, str | None]]:
        """The id and group of each problem in these folds."""
        return [problem for fold in folds for problem in self.problems[fold].problems]

    def groups(self, folds: Iterable[int]) -> Groups | None:
        """A number for each problem's group; None if no problems are related."""
        key = tuple(folds)
        if key not in self._groups:
            self._groups[key] = numbered_groups(self.listed(key))
        return self._groups[key]

    def fact(self, name: str, folds: list[int]) -> list[Any]:
        """A column of `describe_problems` over these folds; empty unless all of them stored it."""
        columns = [self.problems[fold].facts.get(name, []) for fold in folds]
        return [value for column in columns for value in column] if all(columns) else []

    def fold_numbers(self) -> Groups | None:
        """Each problem's fold, under cross-validation. All folds must have been read."""
        folds = range(self.info.folds)
        sizes = [len(self.problems[fold].problems) for fold in folds]
        return np.repeat(folds, sizes) if len(folds) > 1 else None


def shared_label(cells: list[CellRuns]) -> dict[str, Any]:
    """The entries that all these cells' labels have."""
    first, *others = (cell.label for cell in cells)
    return {k: v for k, v in first.items() if all(other.get(k, ...) == v for other in others)}


def table_order(cell: CellRuns) -> tuple[Any, ...]:
    """A key that sorts cells by supervision, and then in the order of backbones and methods."""
    places = (cell.presentation.order.get(axis, math.inf) for axis in ("backbone", "method"))
    return SUPERVISIONS.index(cell.info.supervision), *places, cell.title
