"""The leaderboard as one long table, with a row per cell and metric."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from mwpbench.frames import csv_text
from mwpbench.report.chapters import Chapter
from mwpbench.report.columns import COLUMNS, Row
from mwpbench.report.published import PublishedColumn
from mwpbench.report.tables import nearest_neighbour_score

if TYPE_CHECKING:
    import pandas as pd


class LongTable:
    """The values of `leaderboard.csv`. Writing that file does not wait for pandas to load."""

    def __init__(self, chapters: list[Chapter]) -> None:
        fields = {name: field for column in COLUMNS for name, field in column.fields.items()}
        rows = [row for chapter in chapters for row in _rows(chapter)]
        self._values = [[field.value(row) for field in fields.values()] for row in rows]
        self._types = {name: field.dtype for name, field in fields.items()}

    def as_csv(self) -> str:
        return csv_text([list(self._types), *self._values])

    def as_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._values, columns=list(self._types)).astype(self._types)


def _rows(chapter: Chapter) -> Iterator[Row]:
    board = chapter.board
    for metric, tables in chapter.standings.items():
        floor = nearest_neighbour_score(board, metric)
        footnotes = PublishedColumn(metric)
        for standing in chain(*tables.values()):
            is_comparable = standing.cell.folds == board.most_folds
            yield Row(board, metric, standing, footnotes, floor=floor if is_comparable else None)
