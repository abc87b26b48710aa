"""The blocks that pages are made of. Each output format renders and escapes them itself."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from mwpbench.report.figure_cache import cached_png
from mwpbench.report.plotting import render

NOTHING = "–"
_FIGURE = re.compile(rf"[-+<]?[0-9][0-9.,%]*(?: .*)?|{NOTHING}|…|needs 2 seeds|never|")


class Text(str):
    """A string that, where the format allows, is bold or links to a file of the report."""

    link: str | None
    bold: bool

    def __new__(cls, text: str, link: str | None = None, *, bold: bool = False) -> "Text":
        made = super().__new__(cls, text)
        made.link, made.bold = link, bold
        return made


@dataclass(frozen=True)
class Heading:
    """A heading. Level 1 is a page's title."""

    text: str
    level: int = 3


@dataclass(frozen=True)
class Table:
    """A table. Each row maps the columns' names to text, and the notes go below it."""

    rows: list[dict[str, str]]
    caption: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are not empty in every row."""
        return [name for name in self.rows[0] if any(row[name] != NOTHING for row in self.rows)]

    def is_numeric(self, column: str) -> bool:
        return all(_FIGURE.fullmatch(row[column]) for row in self.rows)


@dataclass(frozen=True)
class Picture:
    """A figure. It is drawn only if it is shown, and then once."""

    name: str  # its file's stem
    description: str
    draw: Callable[[Any], None]  # fills a matplotlib Figure
    reusable: bool = True  # whether the cache may keep it: false if `draw` reads a file

    @cached_property
    def png(self) -> bytes:
        return cached_png(self.draw) if self.reusable else render(self.draw, "png")


# A string is a paragraph, and a tuple of them is a list.
Block: TypeAlias = str | tuple[str, ...] | Heading | Table | Picture


def headed(parts: Iterable[tuple[str, Iterable[Block]]], level: int = 3) -> list[Block]:
    """Join (title, blocks) pairs, each under a heading. Those without blocks are left out."""
    sections = ((Heading(title, level), list(blocks)) for title, blocks in parts)
    return [block for heading, blocks in sections if blocks for block in (heading, *blocks)]


def percent(share: float | None, decimals: int = 1) -> str:
    """A share from 0 to 1 in percent, without the sign."""
    return NOTHING if share is None else f"{100 * share:.{decimals}f}"


def points(difference: float | None) -> str:
    """A difference of accuracies, in points and with its sign."""
    return NOTHING if difference is None else f"{100 * difference:+z.1f}"


def span(interval: tuple[float, float] | None) -> str:
    """The interval of a difference, in points. An end near 0 keeps its sign."""
    return " to ".join(f"{100 * end:+.1f}" for end in interval) if interval else NOTHING


def estimate(difference: float, interval: tuple[float, float] | None) -> str:
    """A difference in points, followed by its interval if it has one."""
    return f"{points(difference)} ({span(interval)})" if interval else points(difference)


def listed(words: Iterable[str]) -> str:
    """Words as a list in a sentence: `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def shown_difference(first: float, second: float) -> str:
    """The difference in points of two accuracies, rounded as `percent` shows them."""
    return f"{float(percent(first)) - float(percent(second)):+.1f}"
