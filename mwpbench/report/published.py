"""The scores that papers report, shown in a column beside the measured ones."""

import csv
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from string import ascii_lowercase

from mwpbench.report.blocks import NOTHING
from mwpbench.results.boards import CellRuns
from mwpbench.run_settings import PRETRAIN
from mwpbench.settings import as_overrides, as_typed

POLICY = "policy_accuracy"  # of a search's own model, whatever backbone is trained after it

# Datasets with no published scores: whose are shown instead, and why they differ.
_NEAREST_DATASET = {"mawps": ("mawps-1921", "it is for the 1,921 problems of mawps-1921")}


@dataclass(frozen=True)
class Published:
    value: float
    source: str
    differences: tuple[str, ...]  # how its conditions differ from the cell's


def published(cell: CellRuns, metric: str) -> Published | None:
    """The published figure for a cell, if there is one, with how its conditions differ."""
    info = cell.info
    dataset = info.dataset
    differences = []
    if dataset in _NEAREST_DATASET:
        dataset, why = _NEAREST_DATASET[dataset]
        differences.append(why)
    variant = as_overrides(info.ranked_apart or cell.beyond_paper)
    backbone = "" if metric == POLICY else info.backbone
    row = _figures().get((dataset, backbone, info.method, variant, metric))
    departed = cell.departures
    if row is None or info.split != "test" or info.evaluation or PRETRAIN in departed:
        return None
    differences += filter(None, [row["caveat"]])
    if not cell.presentation.has_published_sizes:
        differences.append(f"it is for the published settings, not the preset {info.preset}")
    elif info.ranked_apart and info.ranked_apart != info.changes:
        differences.append("it is for its authors' settings, which this variant may not have")
    elif departed:
        differences.append("it is for its paper's own settings")
    if info.train_file:
        differences.append("it is for the original training file")
    if not cell.complete:
        differences.append("it is for all folds")
    return Published(round(float(row["percent"]) / 100, 6), row["source"], tuple(differences))


def departures_text(cell: CellRuns) -> str:
    """The settings in which a cell's method departs from its paper, with the paper's value."""
    pairs = ((key, *map(as_typed, values)) for key, values in cell.departures.items())
    return ", ".join(f"{key}={ours} ({theirs})" for key, ours, theirs in pairs)


@dataclass
class PublishedColumn:
    """One table's published figures, with footnotes: a letter for a source, numbers for caveats."""

    metric: str
    _sources: dict[str, str] = field(default_factory=dict)
    _differences: dict[str, int] = field(default_factory=dict)

    def entry(self, cell: CellRuns) -> str:
        if not (figure := published(cell, self.metric)):
            return NOTHING
        letter = self._sources.setdefault(figure.source, ascii_lowercase[len(self._sources)])
        known = self._differences
        numbers = sorted(known.setdefault(why, len(known) + 1) for why in figure.differences)
        return f"{100 * figure.value:.1f} ({', '.join([letter, *map(str, numbers)])})"

    @property
    def notes(self) -> list[str]:
        notes = [f"({letter}) {source}." for source, letter in self._sources.items()]
        if reasons := [f"({number}) {why}" for why, number in self._differences.items()]:
            notes.append(f"Not like for like: {'; '.join(reasons)}.")
        return notes


@cache
def _figures() -> dict[tuple[str, ...], dict[str, str]]:
    text = (resources.files(__package__) / "published.csv").read_text(encoding="utf-8")
    key = "dataset", "backbone", "method", "variant", "metric"
    return {tuple(row[name] for name in key): row for row in csv.DictReader(text.splitlines())}
