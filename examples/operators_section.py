"""A plug-in section of the report. It shows what the solver in commonest.py has stored."""

from collections.abc import Iterator

from mwpbench.sections import Block, Board, Table


def blocks(board: Board, prefix: str) -> Iterator[Block]:
    rows = []
    for cell in board.cells.values():
        for record in cell.counted[:1]:
            if hits := record.analyses.get("operators"):
                counts = {operator: str(hits.get(operator, 0)) for operator in "+-*/"}
                rows.append({"Solver": cell.title, **counts})
    if rows:
        yield Table(rows, "Training problems that one operator on the first two numbers solves")
