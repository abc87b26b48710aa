"""The scores that papers report, shown in a column beside the measured ones."""

from dataclasses import dataclass, field
from string import ascii_lowercase

from mwpbench.report.blocks import NOTHING
from mwpbench.results.boards import CellRuns
from mwpbench.results.published import published
from mwpbench.settings import as_typed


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
