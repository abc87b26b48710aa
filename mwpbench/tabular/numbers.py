"""Reading a column of numbers, however a spreadsheet's locale has written them."""

import re
from collections.abc import Sequence
from datetime import date

from mwpbench.tabular.rows import Row

_MONTHS = """jan(?:uary|v|vier|uar)? feb(?:ruary|ruar)? f[eé]v(?:r|rier)? mar(?:ch|s|zo)?
    m(?:ä|ae)?rz mär mrt a[pbv]r(?:il)? ma[yij] mayo mag mei jun[eio]? jul[yio]? juin
    juil(?:l|let)? giu lug aug(?:ust)? ago aoû?t sep(?:t|tember)? o[ck]t(?:ober)? ott
    nov(?:ember)? d[eé][cz](?:ember)? ene gen dic sty lut kwi cze lip sie wrz paź lis gru
    янв февр? мар апр ма[йя] ию[нл] авг сент? окт ноя дек"""
MONTH = f"(?:{'|'.join(_MONTHS.split())})"
# 1,234 could be either. The others, such as 3,5 or 0,125 or 1.234,5, can only be decimals.
_EITHER = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3} ?%?")
_COMMA = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+),[0-9]+(?:[eE][-+]?[0-9]+)? ?%?")
_POINT = re.compile(r"-?(?:[0-9,]*\.(?:[0-9]{1,2}|[0-9]{4,})|0\.[0-9]+)")
_POINTED_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(?:\.[0-9]{3})+")
_SPACED_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(?:[ \u00a0\u202f'’][0-9]{3})+(?:[.,][0-9]+)?")
_DATE = re.compile(
    rf"[0-9]{{1,2}}[-. /]+{MONTH}\.?(?:[-. /]+[0-9]{{2,4}})?|{MONTH}[-. /]+[0-9]{{1,2}}"
    r"|[0-9]{1,2}月[0-9]{1,2}日|[0-9]{4}([-/])[0-9]{1,2}\1[0-9]{1,2}(?:[ T]00:00:00)?"
    r"|[0-9]{1,2}([-./])[0-9]{1,2}\2(?:19|20)?[0-9]{2}",
    re.IGNORECASE,
)


def numeric_column(rows: Sequence[Row], name: str) -> list[str | None]:
    """Read a column as text, respelling each cell that is one number with a decimal point.

    The column as a whole tells whether its commas are decimal ones.
    """
    cells = [_plain(row, name) for row in rows]
    commas = any(_COMMA.fullmatch(cell) and not _EITHER.fullmatch(cell) for cell in cells)
    points = any(map(_POINT.fullmatch, cells))
    for at, (row, cell) in enumerate(zip(rows, cells, strict=True)):
        unsure = commas == points and (commas or row.delimiter == ";")
        if unsure and _EITHER.fullmatch(cell):
            raise _ambiguous(row, name, cell.replace(",", ""), cell.replace(",", "."))
        if not isinstance(row.get(name), str):  # it is stored as a number
            continue
        if commas and not points and _POINTED_THOUSANDS.fullmatch(cell):
            cells[at] = cell.replace(".", "")
        elif commas and _COMMA.fullmatch(cell):
            cells[at] = cell.replace(".", "").replace(",", ".")
    return [cell or None for cell in cells]


def _plain(row: Row, name: str) -> str:
    """A cell's text, without spaced thousands or a trailing minus. Dates and `(5)` are refused."""
    value = row.get(name)
    cell = f"{value:%Y-%m-%d}" if isinstance(value, date) else row.optional_text(name) or ""
    if re.fullmatch(r"#[A-Z/0]+[!?]|Err:[0-9]+", cell):  # #DIV/0! is not 0
        return "#ERROR!"
    if _DATE.fullmatch(cell):
        raise row.error(f"'{name}' is {cell}: has a spreadsheet turned a fraction into a date?")
    accounting = re.fullmatch(r"\(([$€£]?[0-9][0-9.,]*)\)", cell)
    if accounting and row.delimiter is not None:
        raise _ambiguous(row, name, accounting[1], f"-{accounting[1]}")
    if re.fullmatch(r"[0-9][0-9.,]*-", cell):
        return f"-{cell[:-1]}"
    return re.sub(r"[^-0-9.,]", "", cell) if _SPACED_THOUSANDS.fullmatch(cell) else cell


def _ambiguous(row: Row, name: str, one: str, other: str) -> Exception:
    return row.error(
        f"'{name}' is {row.text(name)}, which could be {one} or {other}; write one of these"
    )
