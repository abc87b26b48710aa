"""A record of a user's file. It knows its place, so that a fault can name it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from mwpbench.errors import MwpbenchError, excerpt

# Sets of columns, of which a table must have one.
Wanted: TypeAlias = Sequence[Sequence[str]]

LINES_ABOVE_HEADER = 20
MAX_RECORDS = 1_000_000
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


@dataclass(frozen=True)
class Record:
    """One row or object. Field names are matched whatever their case and spacing."""

    path: Path
    place: str
    fields: Mapping[str, object]
    delimiter: str | None = None

    def fault(self, cause: str) -> MwpbenchError:
        return MwpbenchError(f"{self.path}, {self.place}: {cause}")

    def has(self, name: str) -> bool:
        return canonical(name) in self.fields

    def get(self, name: str) -> object:
        return self.fields.get(canonical(name))

    def with_field(self, name: str, value: object) -> "Record":
        return replace(self, fields={**self.fields, canonical(name): value})

    def optional_text(self, name: str) -> str | None:
        value = self.get(name)
        if isinstance(value, dict):  # as XML with attributes comes out in JSON
            value = value.get("#text", value)
        if value is None or value != value:  # pandas writes NaN for an empty cell
            return None
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.fault(f"'{name}' should be text or a number, not {excerpt(value)}")
        if re.search("[\ud800-\udfff]", str(value)):
            raise self.fault(f"'{name}' holds half of a Unicode character")
        return unicodedata.normalize("NFC", str(value)).strip() or None

    def text(self, name: str) -> str:
        value = self.optional_text(name)
        if value is None:
            raise self.fault(f"'{name}' is missing or empty")
        return value

    def label(self, name: str) -> str | None:
        """An id or the like. A spreadsheet turns 12 into 12.0."""
        text = self.optional_text(name)
        return text and re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


@lru_cache(maxsize=1024)
def canonical(name: str) -> str:
    return re.sub(r"[\s_@\ufeff-]+", "", name).lower()


def satisfies(names: Iterable[str], wanted: Wanted) -> bool:
    present = set(map(canonical, names))
    return any(present.issuperset(map(canonical, columns)) for columns in wanted)


def check_count(where: Path | str, count: int) -> None:
    if count > MAX_RECORDS:
        raise MwpbenchError(f"{where}: more than the limit of {MAX_RECORDS:,} records")


def check_header(header: Sequence[str], where: str) -> None:
    seen = set()
    for name in filter(None, header):
        if name in seen:
            raise MwpbenchError(f"{where}: two columns are named {excerpt(name)}")
        seen.add(name)


def lacking(path: Path, wanted: Wanted, found: Iterable[str] = ()) -> MwpbenchError:
    """The error for a file that has none of the wanted sets of columns."""
    names = ", ".join(filter(None, found))
    return MwpbenchError(
        f"{path}: it needs the columns {', '.join(wanted[0])}"
        + ", or those of a published layout" * (len(wanted) > 1)
        + (f", but has {excerpt(names, 120)}" if names else "")
    )


def split_named(word: str) -> str | None:
    """`train`, `valid` or `test`, from any usual name for them."""
    return _SPLITS.get(canonical(word).removesuffix("set"))
