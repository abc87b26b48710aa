"""Runs make cells, and cells that may be compared make a board."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from mwpbench.metrics import METRIC_FIELDS
from mwpbench.records.record import Record, Scored
from mwpbench.stats.variance import Groups, Outcomes, numbered_groups


@dataclass(eq=False)
class CellRuns:
    """The runs, by (seed, fold), that differ in nothing else."""

    records: dict[tuple[int, int], Record] = field(default_factory=dict)
    variant: str = ""

    @cached_property
    def about(self) -> dict[str, Any]:
        return self.records[min(self.records)].run

    @cached_property
    def finished(self) -> dict[tuple[int, int], Record]:
        return {run: record for run, record in sorted(self.records.items()) if record.done}

    @property
    def title(self) -> str:
        titles = self.about["titles"]
        variant = f" ({self.variant})" if self.variant else ""
        return f"{titles['backbone']} + {titles['method']}{variant}"

    @property
    def name(self) -> str:
        """As `compare` takes it."""
        return f"{self.about['backbone']}+{self.about['method']} {self.variant}".strip()

    @cached_property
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
        for seed, fold in self.finished:
            by_seed.setdefault(seed, []).append(fold)
        return max(by_seed.values(), key=len, default=[])

    @cached_property
    def seeds(self) -> list[int]:
        return self.seeds_with(self.folds)

    @property
    def complete(self) -> bool:
        return len(self.folds) == self.about["folds"]

    @property
    def counted(self) -> list[Record]:
        return [self.finished[seed, fold] for seed in self.seeds for fold in self.folds]

    @property
    def results(self) -> list[dict[str, Any]]:
        return [record.result for record in self.counted]

    @property
    def seconds_per_run(self) -> float:
        return fmean(result["seconds"]["total"] for result in self.results)

    def seeds_with(self, folds: list[int]) -> list[int]:
        seeds = sorted({seed for seed, _ in self.finished})
        return [seed for seed in seeds if all((seed, fold) in self.finished for fold in folds)]

    def outcomes(self, metric: str, folds: list[int] | None = None) -> Outcomes:
        """A row for each seed that has these folds, by default the counted ones, joined."""
        folds = folds or self.folds
        runs = ([self.finished[seed, fold] for fold in folds] for seed in self.seeds_with(folds))
        return np.stack([np.concatenate([run.outcomes[metric] for run in row]) for row in runs])


@dataclass(eq=False)
class Board:
    """Cells with one dataset, training file, split and preset."""

    cells: dict[str, CellRuns] = field(default_factory=dict)
    problems: dict[int, Scored] = field(default_factory=dict)  # by fold
    _groups: dict[tuple[int, ...], Groups | None] = field(default_factory=dict)

    @cached_property
    def about(self) -> dict[str, Any]:
        return next(iter(self.cells.values())).about

    @cached_property
    def metrics(self) -> list[str]:
        """Those that every finished run has."""
        runs = [record for cell in self.cells.values() for record in cell.finished.values()]
        return [name for name in METRIC_FIELDS if runs and all(name in r.outcomes for r in runs)]

    @property
    def title(self) -> str:
        about = self.about
        words = [about["titles"]["dataset"], f"preset {about['preset']}"]
        if about["train_file"]:
            words.append(f"trained on {about['train_file']}")
        if about["split"] == "valid":
            words.append("validation data, not test results")
        return ", ".join(words)

    @property
    def plain_cells(self) -> list[CellRuns]:
        """Those with no changed setting but the ones that all the cells have."""
        shared = set.intersection(*(cell.changes for cell in self.cells.values()))
        return [cell for cell in self.cells.values() if cell.changes == shared]

    @property
    def most_folds(self) -> list[int]:
        """All of them, once any cell is complete."""
        return max((cell.folds for cell in self.cells.values()), key=len)

    def listed(self, folds: Iterable[int]) -> list[tuple[str, str | None]]:
        return [problem for fold in folds for problem in self.problems[fold].problems]

    def groups(self, folds: Iterable[int]) -> Groups | None:
        key = tuple(folds)
        if key not in self._groups:
            self._groups[key] = numbered_groups(self.listed(key))
        return self._groups[key]

    def fact(self, name: str, folds: list[int]) -> list[Any]:
        """A column over these folds' problems; empty unless all of them recorded it."""
        columns = [self.problems[fold].facts.get(name, []) for fold in folds]
        return [value for column in columns for value in column] if all(columns) else []

    def fold_numbers(self) -> Groups | None:
        """Each problem's fold, under cross-validation. All folds must have been read."""
        folds = range(self.about["folds"])
        sizes = [len(self.problems[fold].problems) for fold in folds]
        return np.repeat(folds, sizes) if len(folds) > 1 else None
