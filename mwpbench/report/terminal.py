"""Leaderboards and analyses as plain text."""

from tabulate import tabulate

from mwpbench.report.blocks import Block, Heading
from mwpbench.report.collect import Board
from mwpbench.report.tables import NOTHING, board_tables, board_title, holes, substitutes

_COLUMNS = ("Rank", "Solver", "Score", "95% CI", "Seeds", "Against", "Δ", "p (Holm)")


def plain_text(boards: list[Board]) -> str:
    blocks = []
    for board in boards:
        tables = board_tables(board, board.about["metric"])
        for table in tables:
            columns = [c for c in _COLUMNS if any(row[c] != NOTHING for row in table.rows)]
            rows = [[row[column] for column in columns] for row in table.rows]
            body = tabulate(rows, columns, disable_numparse=True)
            blocks.append("\n".join([board_title(board), table.caption, "", body, *table.notes]))
        blocks += substitutes(board)
        if unfinished := holes(board):
            heading = f"Unfinished: {board_title(board)}"
            blocks.append("\n".join([heading, *(f"  {line}" for line in unfinished)]))
    return "\n\n".join(blocks)


def plain_blocks(blocks: list[Block]) -> str:
    """Pictures are left out."""
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"== {block.text} ==")
        elif isinstance(block, list):
            parts.append(tabulate(block, "keys", disable_numparse=True))
        elif isinstance(block, str):
            parts.append(block)
    return "\n\n".join(parts)
