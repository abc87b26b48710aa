"""Columns of numbers, with the decimal commas that spreadsheets write in much of the world."""

import re
from collections.abc import Sequence

from mwpbench.data.records import Record

# 1,234 could be either. The others, such as 3,5 or 0,125 or 1.234,5, can only be decimals.
_EITHER = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3} ?%?")
_COMMA = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:[. ][0-9]{3})+),[0-9]+(?:[eE][-+]?[0-9]+)? ?%?")
_SPACED = re.compile(r"-?[1-9][0-9]{0,2}(?:[ \u00a0\u202f'’][0-9]{3})+(?:[.,][0-9]+)?")


def numeric_column(records: Sequence[Record], name: str) -> list[str | None]:
    """Each record's field, with a cell that is one number respelled to use a decimal point."""
    cells = [_unspaced(record.optional_text(name) or "") for record in records]
    commas = any(_COMMA.fullmatch(cell) and not _EITHER.fullmatch(cell) for cell in cells)
    points = any(re.fullmatch(r"-?[0-9,]*\.([0-9]{1,2}|[0-9]{4,})|-?0\.[0-9]+", c) for c in cells)
    for row, (record, cell) in enumerate(zip(records, cells, strict=True)):
        unsure = commas == points and (commas or record.delimiter == ";")
        if _EITHER.fullmatch(cell) and unsure:
            raise record.fault(
                f"'{name}' is {cell}, which could be {cell.replace(',', '')} or "
                f"{cell.replace(',', '.')}; write it as one of these"
            )
        if commas and not points and re.fullmatch(r"-?[1-9][0-9]{0,2}(\.[0-9]{3})+", cell):
            cells[row] = cell.replace(".", "")
        elif commas and _COMMA.fullmatch(cell):
            cells[row] = cell.replace(".", "").replace(",", ".")
    return [cell or None for cell in cells]


def _unspaced(cell: str) -> str:
    return re.sub(r"[^-0-9.,]", "", cell) if _SPACED.fullmatch(cell) else cell
