"""The tables as one LaTeX document, from which each can be copied as it is."""

import re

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
_WRAP_PAST, _ONE_COLUMN = 32, 50  # characters
_MINUS = re.compile(r"(?<![^\s(\[])-(?=\d)")


def latex_document(blocks: list[Block]) -> str:
    shown = [block for block in blocks if isinstance(block, Heading) or _block(block)]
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
    columns = table.columns
    sides = "".join("r" if table.is_numeric(column) else "l" for column in columns)
    width = sum(2 + max(len(name), *(len(row[name]) for row in table.rows)) for name in columns)
    kind = "table*" if width > _ONE_COLUMN else "table"
    lines = [
        *("% Needs booktabs.", rf"\begin{{{kind}}}[t]", r"\centering", r"\small"),
        rf"\caption{{{_inline(' '.join([table.caption.rstrip('.') + '.', *table.notes]))}}}",
        rf"\label{{tab:{label}}}",
        *(rf"\begin{{tabular}}{{{sides}}}", r"\toprule", _line(columns), r"\midrule"),
        *(_line([row[column] for column in columns]) for row in table.rows),
        *(r"\bottomrule", r"\end{tabular}", rf"\end{{{kind}}}"),
    ]
    return "\n".join(lines)


def _table(table: Table) -> str:
    def side(column: str) -> str:
        wraps = max(len(row[column]) for row in table.rows) > _WRAP_PAST
        return "p{48mm}" if wraps else "r" if table.is_numeric(column) else "l"

    columns = table.columns
    header = r"\toprule", _line(columns), r"\midrule"
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{''.join(map(side, columns))}}}",
            rf"\caption{{{_inline(table.caption)}}} \\",
            *(*header, r"\endfirsthead", *header, r"\endhead"),
            *(_line([row[column] for column in columns]) for row in table.rows),
            *(r"\bottomrule", r"\end{longtable}", _inline(" ".join(table.notes))),
        ]
    )


def _line(entries: list[str]) -> str:
    return " & ".join(map(_inline, entries)) + r" \\"


def _inline(text: str) -> str:
    """Escape text for pdfLaTeX. A character that it lacks is given by its code point."""
    spelled = "".join(
        _SPELLINGS.get(sign, sign if " " <= sign <= "~" else f"(U+{ord(sign):04X})")
        for sign in _MINUS.sub("−", re.sub(r'(?<!\S)"', "“", " ".join(text.split())))
    )
    return rf"\textbf{{{spelled}}}" if isinstance(text, Text) and text.bold else spelled
