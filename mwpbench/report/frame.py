"""The leaderboard as one long table, with a row per cell and metric."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from mwpbench.report.chapters import Chapter
from mwpbench.report.columns import COLUMNS, Row
from mwpbench.report.published import PublishedColumn
from mwpbench.report.tables import nearest_neighbour_score


def leaderboard_frame(chapters: list[Chapter]) -> pd.DataFrame:
    fields = {name: field for column in COLUMNS for name, field in column.fields.items()}
    rows = [row for chapter in chapters for row in _rows(chapter)]
    values = [[field.value(row) for field in fields.values()] for row in rows]
    types = {name: field.dtype for name, field in fields.items()}
    return pd.DataFrame(values, columns=list(fields)).astype(types)


def _rows(chapter: Chapter) -> Iterator[Row]:
    board = chapter.board
    for metric, tables in chapter.standings.items():
        floor = nearest_neighbour_score(board, metric)
        footnotes = PublishedColumn(metric)
        for standing in chain(*tables.values()):
            is_comparable = standing.cell.folds == board.most_folds
            yield Row(board, metric, standing, footnotes, floor=floor if is_comparable else None)
