"""The scores that papers report, shown in a column beside the measured ones."""

import csv
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from string import ascii_lowercase

from mwpbench.config.cell import PRETRAIN
from mwpbench.report.blocks import NOTHING
from mwpbench.results.boards import CellRuns
from mwpbench.results.departures import beyond_paper, departures, has_published_sizes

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
    info, differences = cell.info, []
    dataset = info.dataset
    if dataset in _NEAREST_DATASET:
        dataset, why = _NEAREST_DATASET[dataset]
        differences.append(why)
    variant = info.ranked_apart or " ".join(beyond_paper(cell).values())
    backbone = "" if metric == POLICY else info.backbone
    row, departed = (
        _figures().get((dataset, backbone, info.method, variant, metric)),
        departures(cell),
    )
    if row is None or info.split != "test" or info.evaluation or PRETRAIN in departed:
        return None
    differences += filter(None, [row["caveat"]])
    if not has_published_sizes(info.preset):
        differences.append(f"it is for the published settings, not the preset {info.preset}")
    elif info.ranked_apart not in (None, info.variant):
        differences.append("it is for its authors' settings, which this variant may not have")
    elif departed:
        differences.append("it is for its paper's own settings")
    if info.train_file:
        differences.append("it is for the original training file")
    if not cell.complete:
        differences.append("it is for all folds")
    return Published(round(float(row["percent"]) / 100, 6), row["source"], tuple(differences))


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
