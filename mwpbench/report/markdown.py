"""Pages as Markdown."""

import re

from tabulate import tabulate

from mwpbench.report.blocks import Block, Heading, Picture, Table, Text
from mwpbench.report.files import MARK, Files
from mwpbench.report.plotting import render


def markdown_files(name: str, blocks: list[Block], *, pdf: bool = False) -> Files:
    """A page, and its pictures: as PNG, and perhaps also as PDF."""
    shown = [block for block in blocks if isinstance(block, Picture)]
    pictures = {_path(picture): picture.png for picture in shown}
    pictures |= {f"figures/{p.name}.pdf": render(p.draw, "pdf") for p in shown if pdf}
    return {name: "\n\n".join([f"<!-- {MARK} -->", *map(_block, blocks)]) + "\n", **pictures}


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {_inline(block.text)}"
    if isinstance(block, Picture):
        return f"![{_inline(block.description)}]({_path(block)})"
    if isinstance(block, Table):
        return markdown_table(block)
    if isinstance(block, tuple):
        return "\n".join(f"- {_inline(item)}" for item in block)
    return _inline(block)


def markdown_table(table: Table) -> str:
    columns = table.columns
    rows = [[_inline(row[column]) for column in columns] for row in table.rows]
    sides = ["right" if table.is_numeric(column) else "left" for column in columns]
    body = tabulate(rows, [*map(_inline, columns)], "pipe", disable_numparse=True, colalign=sides)
    caption = table.caption and _inline(Text(table.caption, bold=True))
    return "\n\n".join(filter(None, [caption, body, _inline(" ".join(table.notes))]))


def _inline(text: str) -> str:
    """Escape text so that Markdown shows it as it is, on one line."""
    shown = re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", " ".join(text.split()))
    if isinstance(text, Text):
        shown = f"**{shown}**" if text.bold else shown
        shown = f"[{shown}]({text.link})" if text.link else shown
    return shown


def _path(picture: Picture) -> str:
    return f"figures/{picture.name}.png"
