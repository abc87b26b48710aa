"""Published figures, which stand in a column of their own."""

import csv
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from string import ascii_lowercase

from mwpbench.records.boards import CellRuns
from mwpbench.report.blocks import NOTHING

# Where a dataset has no figure of its own, it borrows this one's.
_BORROWS = {"mawps": ("mawps-1921", "it is for the 1,921 problems of mawps-1921")}


@dataclass(frozen=True)
class Published:
    value: float
    source: str
    differences: tuple[str, ...]  # from our protocol or preset


def published(cell: CellRuns, metric: str) -> Published | None:
    about, differences = cell.about, []
    dataset = about["dataset"]
    if dataset in _BORROWS:
        dataset, why = _BORROWS[dataset]
        differences.append(why)
    row = _figures().get((dataset, about["backbone"], about["method"], cell.variant, metric))
    if row is None or about["split"] != "test":
        return None
    differences += filter(None, [row["caveat"]])
    if about["preset"] != "paper":
        differences.append(f"it is for the published settings, not the preset {about['preset']}")
    if about["train_file"]:
        differences.append("it is for the original training file")
    if not cell.complete:
        differences.append("it is for all folds")
    return Published(round(float(row["percent"]) / 100, 6), row["source"], tuple(differences))


@dataclass
class PublishedColumn:
    """One table's entries, each with a letter that leads to its note."""

    metric: str
    _letters: dict[str, str] = field(default_factory=dict)

    def entry(self, cell: CellRuns) -> str:
        if not (figure := published(cell, self.metric)):
            return NOTHING
        unlike = f" ≠ Not like for like: {'; '.join(figure.differences)}." * bool(
            figure.differences
        )
        letter = ascii_lowercase[len(self._letters) % 26]
        letter = self._letters.setdefault(f"{figure.source}.{unlike}", letter)
        return f"{100 * figure.value:.1f} ({letter}{' ≠' * bool(unlike)})"

    @property
    def notes(self) -> list[str]:
        return [f"({letter}) {note}" for note, letter in self._letters.items()]


@cache
def _figures() -> dict[tuple[str, ...], dict[str, str]]:
    text = (resources.files(__package__) / "published.csv").read_text(encoding="utf-8")
    key = "dataset", "backbone", "method", "variant", "metric"
    return {tuple(row[name] for name in key): row for row in csv.DictReader(text.splitlines())}
