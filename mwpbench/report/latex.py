"""The tables as one LaTeX document, from which each can be copied as it is."""

import re
import textwrap

from mwpbench.report.blocks import Block, Heading, Table, Text
from mwpbench.report.files import MARK

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\usepackage{booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\tabcolsep}{4pt}
\begin{document}
\footnotesize"""
_SPELLINGS = {
    **{sign: rf"\{sign}" for sign in "#$%&_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`"},  # else an option of \\, or part of a ligature
    **{"\\": r"$\backslash$", "^": r"\^{}", "~": r"\~{}", '"': "''", "–": "--", "…": r"\ldots{}"},
    **{"Δ": r"$\Delta$", "α": r"$\alpha$", "†": r"$\dagger$", "≠": r"$\neq$", "≤": r"$\leq$"},
    **{"‡": r"$\ddagger$", "−": "$-$", "“": "``", "→": r"$\to$"},
}
# Widths in characters: a column of a paper, both of its columns, and a page of our document.
_ONE_COLUMN, _TWO_COLUMNS, _PAGE = 50, 95, 165
_GAP = 2  # between two columns of a table
_NARROWEST = 6  # the fewest characters that an entry is wrapped to
_BRACKETED = re.compile(r"[(\[][^()\[\]]{1,14}[)\]]")  # such as an interval
_MINUS = re.compile(r"(?<![^\s(\[])-(?=\d)")


def latex_document(blocks: list[Block]) -> str:
    shown = [block for block in blocks if isinstance(block, Heading | Table) or _block(block)]
    # A section that had only figures has nothing left.
    parts = [
        _block(block)
        for block, after in zip(shown, [*shown[1:], Heading("", 0)], strict=True)
        if not (
            isinstance(block, Heading) and isinstance(after, Heading) and after.level <= block.level
        )
    ]
    return "\n\n".join([f"% {MARK}\n{_PREAMBLE}", *parts, r"\end{document}"]) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return rf"\{'sub' * (block.level > 2)}section*{{{_inline(block.text)}}}"
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, tuple):
        return "\n\n".join(map(_inline, block))
    return _inline(block) if isinstance(block, str) else ""


def latex_float(table: Table, label: str) -> str:
    """A table to paste into a paper, as `tab:<label>`. It needs only booktabs."""
    header, *rows = _rows(table, _TWO_COLUMNS)
    kind = "table*" if _width(table, _PAGE) > _ONE_COLUMN else "table"
    lines = [
        *("% Needs booktabs.", rf"\begin{{{kind}}}[t]", r"\centering", r"\small"),
        rf"\caption{{{_inline(' '.join([table.caption.rstrip('.') + '.', *table.notes]))}}}",
        rf"\label{{tab:{label}}}",
        *(rf"\begin{{tabular}}{{{_sides(table)}}}", r"\toprule", header, r"\midrule"),
        *rows,
        *(r"\bottomrule", r"\end{tabular}", rf"\end{{{kind}}}"),
    ]
    return "\n".join(lines)


def _table(table: Table) -> str:
    header, *rows = _rows(table, _PAGE)
    top = r"\toprule", header, r"\midrule"
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{_sides(table)}}}",
            rf"\caption{{{_inline(table.caption)}}} \\",
            *(*top, r"\endfirsthead", *top, r"\endhead"),
            *rows,
            *(r"\bottomrule", r"\end{longtable}", _inline(" ".join(table.notes))),
        ]
    )


def _sides(table: Table) -> str:
    """A letter for each column's alignment: numbers to the right, and text to the left."""
    return "".join("r" if table.is_numeric(column) else "l" for column in table.columns)


def _rows(table: Table, room: int) -> list[str]:
    """The header and the rows, with the longest entries wrapped until the table fits the room."""
    limit = room
    while limit > _NARROWEST and _width(table, limit) > room:
        limit -= 1
    sides = _sides(table)
    rows = [table.columns, *([row[column] for column in table.columns] for row in table.rows)]
    return [
        " & ".join(_entry(text, limit, side) for text, side in zip(row, sides, strict=True))
        + r" \\"
        for row in rows
    ]


def _width(table: Table, limit: int) -> int:
    """A table's width in characters, if its entries are wrapped at this limit."""
    width = 0
    for column in table.columns:
        entries = {column, *(row[column] for row in table.rows)}
        width += _GAP + max(len(line) for entry in entries for line in _wrapped(entry, limit))
    return width


def _wrapped(text: str, limit: int) -> list[str]:
    """Break text into lines at its spaces, but not within a short bracket."""
    if len(text) <= limit:
        return [text]
    tied = _BRACKETED.sub(lambda bracket: bracket[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    return textwrap.wrap(tied, limit, break_long_words=False, break_on_hyphens=False) or [""]


def _entry(text: str, limit: int, side: str) -> str:
    """An entry of a table. One of several lines is a table itself, which needs no package."""
    bold = isinstance(text, Text) and text.bold
    lines = [_inline(Text(line, bold=bold)) for line in _wrapped(text, limit)]
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _inline(text: str) -> str:
    """Escape text for pdfLaTeX. A character that it lacks is given by its code point."""
    spelled = "".join(
        _SPELLINGS.get(sign, sign if " " <= sign <= "~" else f"(U+{ord(sign):04X})")
        for sign in _MINUS.sub("−", re.sub(r'(?<!\S)"', "“", " ".join(text.split())))
    )
    return rf"\textbf{{{spelled}}}" if isinstance(text, Text) and text.bold else spelled
