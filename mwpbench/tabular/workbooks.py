"""Reading Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.tabular.rows import (
    LINES_ABOVE_HEADER,
    ColumnSets,
    Row,
    canonical,
    check_header,
    has_columns,
    missing_columns,
    numbered_header,
    split_name,
)
from mwpbench.tabular.user_file import check_unpacked


def workbook_rows(path: Path, wanted: ColumnSets) -> Iterator[Row]:
    """Read the one sheet that has the wanted columns, or several that are named after splits."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tables = [(sheet, top) for sheet in book.worksheets if (top := _header(sheet, wanted))]
            titles = [sheet.title for sheet, _ in tables]
            if not tables:
                raise missing_columns(path, wanted)
            if len(tables) > 1 and not all(map(split_name, titles)):
                raise MwpbenchError(
                    f"{path}: the sheets {excerpt(', '.join(titles), 120)} all have such a table; "
                    "keep one, or name them train, valid and test"
                )
            for sheet, (line, header) in tables:
                for row in _sheet_rows(path, sheet, line, header):
                    yield row.with_field("split", sheet.title) if len(tables) > 1 else row
    except MwpbenchError:
        raise
    except Exception as error:  # on a damaged file, openpyxl may raise anything
        raise MwpbenchError(f"{path}: not an .xlsx workbook, or damaged ({error})") from None


def _header(sheet: Any, wanted: ColumnSets) -> tuple[int, list[str]] | None:
    """Find a sheet's header: its row number (0 if there is none) and its column names."""
    sheet.reset_dimensions()  # some programs write wrong ones
    rows = islice(sheet.iter_rows(values_only=True), LINES_ABOVE_HEADER + 1)
    for line, row in enumerate(rows, start=1):
        header = [cell if isinstance(cell, str) else "" for cell in row]
        if has_columns(header, wanted):
            return line, header
    first = next(filter(any, sheet.iter_rows(max_row=LINES_ABOVE_HEADER, values_only=True)), ())
    return (0, numbered) if (numbered := numbered_header(wanted, len(first))) else None


def _sheet_rows(path: Path, sheet: Any, top: int, header: list[str]) -> Iterator[Row]:
    check_header(header, f"{path}, sheet {sheet.title}, row {top}")
    keys = [canonical(name) for name in header]
    for line, row in enumerate(sheet.iter_rows(min_row=top + 1, values_only=True), start=top + 1):
        if any(cell is not None and str(cell).strip() for cell in row):
            cells = ("" if cell is None else cell for cell in row)  # None would mean null
            fields = dict.fromkeys(keys, "") | dict(zip(keys, cells, strict=False))
            yield Row(path, f"sheet {sheet.title}, row {line}", fields, "", header)
