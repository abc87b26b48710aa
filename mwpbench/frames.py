"""Tables for the Python API and for spreadsheets. pandas loads only when one is wanted."""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Iterable[Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows))


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Write rows as CSV that is safe to open in a spreadsheet. None and NaN are empty cells."""
    return "".join(map(_csv_line, rows))


def _csv_line(row: Iterable[Any]) -> str:
    cells = [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row]
    line = io.StringIO()
    # Only with its own line ending does the writer quote a carriage return as well as a line feed.
    csv.writer(line).writerow(map(escape_formula, cells))
    return line.getvalue().removesuffix("\r\n") + "\n"


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell
