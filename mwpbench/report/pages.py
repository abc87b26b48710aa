"""What each page of a report holds, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby

from mwpbench.report.about import cell_blocks, conditions, unfinished_cells
from mwpbench.report.blocks import Block, Heading, Picture, Table, Text
from mwpbench.report.curves import loss_curves, with_curves
from mwpbench.report.knowledge.sections import board_cases, board_sections
from mwpbench.report.knowledge.study import GraphCell, graph_cells
from mwpbench.report.search import correction_blocks, search_blocks
from mwpbench.report.slices import slice_tables
from mwpbench.report.tables import cell_page, matrix, page_stem, ranked_table
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing, standings
from mwpbench.scoring.outcome import WITHOUT_QUESTION

HOW_TO_READ = (
    "Rows are ranked by score, and the highest is in bold. A rank alone shows no real difference: "
    '"Behind the best" says whether a row is significantly below the first, after correction over '
    "all pairs. Δ = score − baseline's score, and the stars are for that "
    "difference: * p ≤ 0.05, ** p ≤ 0.01, *** p ≤ 0.001. Holm's correction is over a table's "
    "comparisons; intervals are not adjusted. Scores are from the last epoch unless a solver is "
    "marked select=validation."
)


@dataclass(frozen=True)
class Chapter:
    """A board's part of a report, made from its standings by metric and supervision."""

    board: Board
    standings: dict[str, dict[str, list[Standing]]]

    @classmethod
    def of(cls, board: Board, test: str) -> "Chapter":
        return cls(board, {metric: standings(board, metric, test) for metric in board.metrics})

    @property
    def stem(self) -> str:
        """The start of the file names of the board's figures."""
        run = self.board.info
        return f"{page_stem(run.dataset)}-{page_stem(f'{run.preset}-{run.data_key[:6]}')}"

    @cached_property
    def ranked(self) -> list[Table]:
        """The ranked tables of the headline metric, one for each supervision."""
        return self._ranked(self.board.info.metric)

    @cached_property
    def headline(self) -> list[Block]:
        board, metric = self.board, self.board.info.metric
        blocks: list[Block] = [conditions(board)]
        for table, ranked in zip(self.standings.get(metric, {}).values(), self.ranked, strict=True):
            blocks += filter(None, [matrix(board, metric, table), ranked])
        if unfinished := unfinished_cells(board):
            blocks += [Text("Unfinished", bold=True), tuple(unfinished)]
        return blocks

    @cached_property
    def details(self) -> list[Block]:
        board, headline = self.board, self.board.info.metric
        tables = self.standings.get(headline, {}).values()
        others = (metric for metric in board.metrics if metric not in (headline, WITHOUT_QUESTION))
        parts: dict[str, list[Block]] = {
            "Where the score comes from": [
                sliced
                for table in tables
                for sliced in slice_tables(board, [r.cell for r in table])
            ],
            "Other metrics": [table for metric in others for table in self._ranked(metric)],
            "Search efficiency": search_blocks(board, self.stem),
            "Training curves": list(self._curves(board.default_cells)),
        }
        return [block for name, part in parts.items() if part for block in (Heading(name), *part)]

    @cached_property
    def knowledge(self) -> list[Block]:
        return board_sections(self.board, self._learned, f"{self.stem}-")

    @property
    def cases(self) -> list[Block]:
        learned = board_cases(self.board, self._learned, f"{self.stem}-")
        return [*learned, *correction_blocks(self.board)]

    @cached_property
    def _learned(self) -> list[GraphCell]:
        return graph_cells(self.board)

    def _ranked(self, metric: str) -> list[Table]:
        tables = self.standings.get(metric, {}).values()
        return [ranked_table(self.board, metric, table) for table in tables]

    def _curves(self, cells: list[CellRuns]) -> Iterator[Block]:
        if cells := with_curves(cells):
            description = "Training loss by epoch: the mean of a cell's runs, within their range"
            yield Picture(
                f"{self.stem}-loss", description, partial(loss_curves, cells, self.board.title)
            )


def pages(chapters: list[Chapter]) -> Iterator[tuple[str, list[Block]]]:
    """Each page's name and content. Only the case studies need more than compact records."""
    closing: list[Block] = [Heading("How to read the tables", 2), HOW_TO_READ]
    formats = {
        "index.html": "sortable",
        "leaderboard.csv": "every figure",
        "leaderboard.tex": "LaTeX",
    }
    index: list[Block] = [Heading("Leaderboards", 1)]
    index.append(tuple(Text(f"{name}: {what}", name) for name, what in formats.items()))
    for dataset, group in groupby(chapters, key=lambda chapter: chapter.board.info.dataset):
        alike, stem = list(group), page_stem(dataset)
        title = alike[0].board.info.titles.dataset
        page: list[Block] = [Heading(title, 1)]
        for chapter in alike:
            index += [Heading(Text(chapter.board.title, f"{stem}.md"), 2), *chapter.headline]
            page += [Heading(chapter.board.title, 2), *chapter.headline, *chapter.details]
        if analyses := _by_board(alike, [chapter.knowledge for chapter in alike]):
            link = Text("Knowledge bases and learned graphs", f"{stem}-knowledge.md")
            index.append(link)
            page.append(link)
            cases = f"Where the runs' own folders were at hand, {stem}-cases.md has case studies."
            yield f"{stem}-knowledge.md", [Heading(f"{title}: knowledge", 1), *analyses, cases]
        if studies := _by_board(alike, [chapter.cases for chapter in alike]):
            yield f"{stem}-cases.md", [Heading(f"{title}: case studies", 1), *studies]
        yield f"{stem}.md", page + closing
    for chapter in chapters:
        for cell in chapter.board.cells.values():
            yield cell_page(cell), cell_blocks(chapter.board, cell)
    yield "README.md", index + closing


def _by_board(chapters: list[Chapter], contents: list[list[Block]]) -> list[Block]:
    filled = ((c.board.title, part) for c, part in zip(chapters, contents, strict=True) if part)
    return [block for title, part in filled for block in (Heading(title, 2), *part)]
