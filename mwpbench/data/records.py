"""The records of a JSON or CSV file. Each knows its place, so that a fault can name it."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mwpbench.data.decoding import read_text
from mwpbench.errors import MwpbenchError, excerpt

DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_SPACE = re.compile(r"\s*")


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
        return _canonical(name) in self.fields

    def get(self, name: str) -> object:
        return self.fields.get(_canonical(name))

    def optional_text(self, name: str) -> str | None:
        value = self.get(name)
        if value is None:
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


def read_records(path: Path, required: Sequence[str], *, legacy: str = "cp1252") -> list[Record]:
    """Read a JSON array, JSON Lines, concatenated JSON or delimited text.

    In delimited text, the header is the first line that names all the `required` columns.
    """
    text = read_text(path, legacy=legacy)
    if text.lstrip().startswith(("[", "{")):
        records = [json_record(path, *pair) for pair in enumerate(json_items(path, text), start=1)]
    else:
        records = list(_delimited_records(path, text, required)) if text.strip() else []
    if not records:
        raise MwpbenchError(f"{path}: it holds no records")
    return records


def has_header(text: str, required: Sequence[str]) -> bool:
    return any(_headers(text.split("\n", _LINES_ABOVE_HEADER + 1), required))


@lru_cache(maxsize=1024)
def _canonical(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).lower()


def json_record(path: Path, number: int, item: object) -> Record:
    if not isinstance(item, dict):
        raise MwpbenchError(f"{path}, record {number}: {excerpt(item)} is not a JSON object")
    return Record(path, f"record {number}", {_canonical(key): item[key] for key in item})


def json_items(path: Path, text: str) -> Iterator[object]:
    decoder = json.JSONDecoder()
    position = len(text) - len(text.lstrip())
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise MwpbenchError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            line = text.count("\n", 0, position) + 1
            cause = "the JSON from here on is nested too deeply or holds an endless number"
            raise MwpbenchError(f"{path}, line {line}: {cause}") from None
        yield from value if isinstance(value, list) else [value]
        gap = _SPACE.match(text, end)
        position = gap.end() if gap else end


def _delimited_records(path: Path, text: str, required: Sequence[str]) -> Iterator[Record]:
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 2
    try:
        for row in reader:
            record = Record(path, f"line {line}", dict(zip(header, row, strict=False)), delimiter)
            line = start + 2 + reader.line_num
            if any(cell.strip() for cell in row[len(header) :]):
                raise record.fault(f"it has {len(row)} cells, but the header has {len(header)}")
            if any(cell.strip() for cell in row):
                yield record
    except csv.Error as error:
        raise MwpbenchError(f"{path}, line {line}: not CSV ({error})") from None


def _headers(lines: list[str], required: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    wanted = {_canonical(name) for name in required}
    for number, line in enumerate(lines[: _LINES_ABOVE_HEADER + 1]):
        for delimiter in DELIMITERS:
            header = [_canonical(cell.strip().strip('"')) for cell in line.split(delimiter)]
            if wanted <= set(header):
                yield number, delimiter, header


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for number, delimiter, header in _headers(lines, required):
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise MwpbenchError(f"{path}, line {number + 1}: two columns are named '{repeated[0]}'")
        return number, delimiter, header
    raise MwpbenchError(f"{path}: neither JSON nor a table with the columns {', '.join(required)}")
