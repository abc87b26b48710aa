"""Names for the files and links of boards and cells, which a person can read.

A name is made of its owner's title alone, so it stays the same as a report grows.
"""

import re
from collections import Counter
from collections.abc import Sequence

from mwpbench.files import digest
from mwpbench.results.boards import Board, CellRuns

_LONGEST = 90  # characters of a board's part, and of a cell's; a file's name may have 255


def slug(text: str) -> str:
    """A text in lower-case letters, digits and hyphens."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:_LONGEST].rstrip("-")


def name_files(boards: list[Board]) -> None:
    """Give each board and each cell a stem of its own."""
    _assign(boards, [slug(_words(board)) or "data" for board in boards])
    for board in boards:
        cells = list(board.cells.values())
        _assign(cells, [f"{board.stem}_{slug(cell.name)}" for cell in cells])


def _words(board: Board) -> str:
    """A board's title, with the dataset's short name and no word to spare."""
    conditions = board.title.removeprefix(board.info.titles.dataset)
    return board.info.dataset + conditions.replace(", preset ", " ", 1)


def _assign(owners: Sequence[Board | CellRuns], stems: list[str]) -> None:
    """Titles that differ only in what a stem drops get a digest after it."""
    counts = Counter(stems)
    for owner, stem in zip(owners, stems, strict=True):
        owner.stem = stem if counts[stem] == 1 else f"{stem}-{digest(owner.title)[:6]}"
