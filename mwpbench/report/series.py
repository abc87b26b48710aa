"""The order of backbones and methods in tables and legends, and each method's colour."""

import math
from collections.abc import Iterable
from itertools import cycle
from operator import attrgetter

from mwpbench.results.boards import Board, CellRuns

# Matplotlib's Tableau colours, and then darker ones for further methods.
_PALETTE = (
    *("tab:gray", "tab:cyan", "tab:olive", "tab:blue", "tab:red", "tab:purple", "tab:orange"),
    *("tab:green", "tab:brown", "tab:pink", "navy", "darkgreen", "maroon", "goldenrod", "black"),
)
_STEP = 10  # between the places of two methods that each have a colour of their own


def in_order(cells: Iterable[CellRuns], axis: str) -> dict[str, str]:
    """The names on an axis, `backbone` or `method`, with their titles, in the order of tables."""
    names = attrgetter(f"info.{axis}", f"info.titles.{axis}")
    keys = {(cell.presentation.order.get(axis, math.inf), names(cell)) for cell in cells}
    return dict(name_and_title for _, name_and_title in sorted(keys))


def method_colours(board: Board) -> dict[str, str]:
    """Each method's colour. One whose `order` is 10, 20 and so on has the same in every report."""
    cells = board.cells.values()
    reserved = {_STEP * place: colour for place, colour in enumerate(_PALETTE, start=1)}
    places = {cell.info.method: cell.presentation.order.get("method", 0) for cell in cells}
    colours = {}
    for method in in_order(cells, "method"):
        if places[method] in reserved:
            colours[method] = reserved.pop(places[method])
    spare = cycle(reversed([*reserved.values()] or _PALETTE))
    return colours | {m: next(spare) for m in in_order(cells, "method") if m not in colours}
