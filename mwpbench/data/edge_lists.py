"""Reading pairs of related words from a file."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.tabular.delimited import DELIMITERS, has_header
from mwpbench.tabular.json_text import json_items, json_row
from mwpbench.tabular.options import ReadOptions
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row
from mwpbench.tabular.user_file import check_file, read_data_text

_COLUMNS = (("source", "target"), ("head", "tail"), ("word1", "word2"), ("from", "to"))
_NEIGHBOURS = "###"


def read_edges(path: Path, encoding: str | None = None) -> list[tuple[str, str]]:
    """Read a file's pairs of words, as they are written. docs/knowledge.md lists the formats."""
    check_file(path)
    with path.open("rb") as file:
        is_array = file.read(6) == b"\x93NUMPY"
    edges = _array_edges(path) if is_array else list(_text_edges(path, encoding))
    if not edges:
        raise MwpbenchError(f"{path}: it holds no pairs of words")
    return edges


def _array_edges(path: Path) -> list[tuple[str, str]]:
    import numpy as np

    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (EOFError, ValueError):
        cause = "the array is cut short, or holds Python objects, which are never loaded"
        raise MwpbenchError(f"{path}: {cause}; save it as strings or as CSV") from None
    if array.ndim != 2 or array.shape[1] < 2 or array.dtype.kind != "U":
        raise MwpbenchError(f"{path}: the array should have rows of strings, two words first")
    return [(one, other) for one, other in array[:, :2].tolist()]


def _text_edges(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Read JSON, a table with a header, or lines of two words or of `word###neighbours`."""
    text = read_data_text(path, encoding)
    if text.lstrip().startswith(("[", "{")):
        yield from _json_edges(path, text)
        return
    if named := next((pair for pair in _COLUMNS if has_header(text, [pair])), None):
        rows = read_rows(path, named, options=ReadOptions(encoding=encoding))
        yield from ((row.text(named[0]), row.text(named[1])) for row in rows)
        return
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip(f" {DELIMITERS}") and not re.match(r"\s*#(?: |$)|sep=.$", line)
    ]
    first = lines[0][1] if lines else ""
    delimiter = next((mark for mark in "\t;|," if mark in first), " ")
    if half := {"source", "target"}.intersection(map(str.strip, first.lower().split(delimiter))):
        cause = f"the header has `{half.pop()}`, but needs both `source` and `target`"
        raise MwpbenchError(f"{path}, line {lines[0][0]}: {cause}")
    for number, line in lines:
        if _NEIGHBOURS in line:
            word, _, neighbours = line.partition(_NEIGHBOURS)
            yield from ((word, neighbour) for neighbour in neighbours.split())
        else:
            yield _bare_pair(Row(path, f"line {number}", {}, delimiter), line)


def _json_edges(path: Path, text: str) -> Iterator[tuple[str, str]]:
    """Read JSON objects with fields such as `source` and `target`, or lists of two words."""
    for number, item in enumerate(json_items(path, text), start=1):
        if isinstance(item, list) and len(item) == 2:
            item = dict(zip(_COLUMNS[0], item, strict=True))
        row = json_row(path, number, item)
        one, other = next((pair for pair in _COLUMNS if row.has(pair[0])), _COLUMNS[0])
        yield row.text(one), row.text(other)


def _bare_pair(place: Row, line: str) -> tuple[str, str]:
    """Read a line of two words. With a third and no header, any could be the relation."""
    try:
        split = next(csv.reader([line], delimiter=str(place.delimiter), skipinitialspace=True))
    except csv.Error as error:
        raise place.error(f"not CSV ({error})") from None
    cells = [cell.strip() for cell in split if cell.strip()]
    if len(cells) != 2:
        raise place.error(
            f"{excerpt(line)} is not a pair of words; "
            "a table with other columns needs a header that names `source` and `target`"
        )
    return cells[0], cells[1]
