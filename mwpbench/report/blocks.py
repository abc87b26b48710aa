"""The parts of a page, as plain text that Markdown and the terminal each show in their own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Picture:
    """`name` is its file's stem. It is drawn, as a PNG, only if it is written."""

    name: str
    description: str
    draw: Callable[[], bytes]


# A string is a paragraph, and a list is a table's rows.
Block: TypeAlias = str | Heading | Picture | list[dict[str, str]]
