"""A row of a user's file. It knows its place, so that a fault can name it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from mwpbench.errors import MwpbenchError, excerpt

# Sets of columns, of which a table must have one.
ColumnSets: TypeAlias = Sequence[Sequence[str]]

LINES_ABOVE_HEADER = 20
MAX_ROWS = 1_000_000
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


class _ClashingFields(dict[str, object]):
    """The values of fields whose names differ only in case or spacing, by their exact names."""


@dataclass(frozen=True)
class Row:
    """One row or object. Field names are matched whatever their case and spacing."""

    path: Path
    place: str
    fields: Mapping[str, object]
    delimiter: str | None = None  # of a table; a workbook's is ""

    def error(self, cause: str) -> MwpbenchError:
        return MwpbenchError(f"{self.path}, {self.place}: {cause}")

    def has(self, name: str) -> bool:
        return canonical(name) in self.fields

    def get(self, name: str) -> object:
        """The field's value. Of namesakes that differ, only the exact name will do."""
        value = self.fields.get(canonical(name))
        if not isinstance(value, _ClashingFields):
            return value
        first, *others = value.values()
        if name not in value and any(other != first for other in others):
            names = " and ".join(map(excerpt, value))
            raise self.error(f"both {names} could be '{name}'; rename one, or use --columns")
        return value.get(name, first)

    def with_field(self, name: str, value: object) -> "Row":
        return replace(self, fields={**self.fields, canonical(name): value})

    def optional_text(self, name: str) -> str | None:
        value = self.get(name)
        if isinstance(value, dict):  # as XML with attributes comes out in JSON
            value = value.get("#text", value)
        if value is None or value != value:  # pandas writes NaN for an empty cell
            return None
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.error(f"'{name}' should be text or a number, not {excerpt(value)}")
        if re.search("[\ud800-\udfff]", str(value)):
            raise self.error(f"'{name}' holds half of a Unicode character")
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(value))  # a terminal's colour codes
        return unicodedata.normalize("NFC", text).strip() or None

    def text(self, name: str) -> str:
        value = self.optional_text(name)
        if value is None:
            raise self.error(f"'{name}' is missing or empty")
        return value

    def label(self, name: str) -> str | None:
        """An id or the like. A spreadsheet turns 12 into 12.0."""
        text = self.optional_text(name)
        return text and re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


@lru_cache(maxsize=1024)
def canonical(name: str) -> str:
    return re.sub(r"[\s_@\ufeff-]+", "", name).lower()


def by_canonical_name(fields: Mapping[str, object]) -> dict[str, object]:
    """A Row's `fields`, from those of an object in a file."""
    named = {canonical(name): value for name, value in fields.items()}
    if len(named) < len(fields):
        for key, count in Counter(map(canonical, fields)).items():
            if count > 1:
                named[key] = _ClashingFields(
                    {n: v for n, v in fields.items() if canonical(n) == key}
                )
    return named


def numbered_header(wanted: ColumnSets, width: int) -> list[str] | None:
    """The names 1, 2, … for a table without a header, if its columns are wanted by their places."""
    header = [str(place) for place in range(1, width + 1)]
    return header if has_columns(header, wanted) else None


def has_columns(names: Iterable[str], wanted: ColumnSets) -> bool:
    present = set(map(canonical, names))
    return any(present.issuperset(map(canonical, columns)) for columns in wanted)


def check_count(where: Path | str, count: int) -> None:
    if count > MAX_ROWS:
        raise MwpbenchError(f"{where}: more than the limit of {MAX_ROWS:,} rows")


def check_header(header: Sequence[str], where: str) -> None:
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise MwpbenchError(f"{where}: two columns are named {excerpt(name)}")


def missing_columns(path: Path, wanted: ColumnSets, found: Iterable[str] = ()) -> MwpbenchError:
    """The error for a file that has none of the wanted sets of columns."""
    names = ", ".join(filter(None, found))
    is_dataset = any("answer" in columns for columns in wanted)
    example = "text=NAME,answer=NAME" if is_dataset else "id=NAME,response=NAME"
    return MwpbenchError(
        f"{path}: it needs the columns {', '.join(wanted[0])}"
        + ", or those of a published layout" * is_dataset
        + (f", but has {excerpt(names, 120)}" if names else "")
        + f". Name its columns with --columns {example}; in a file with no header, by their "
        f"places: --columns {example.replace('NAME', '{}').format(1, 2)}"
    )


def split_name(word: str) -> str | None:
    """`train`, `valid` or `test`, from any usual name for them."""
    return _SPLITS.get(canonical(word).removesuffix("set"))
