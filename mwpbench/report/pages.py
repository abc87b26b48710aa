"""What each page of a report holds, whatever its format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

from mwpbench.files import digest
from mwpbench.report.about import cell_blocks, conditions, departure_blocks, unfinished_cells
from mwpbench.report.blocks import Block, Heading, Table, Text, headed
from mwpbench.report.citations import citations_page
from mwpbench.report.claims import claims_page
from mwpbench.report.curves import learning_curve_blocks, loss_blocks
from mwpbench.report.evaluations import robustness_tables, transfer_tables
from mwpbench.report.extensions import Extensions, Place, Section
from mwpbench.report.marks import cell_page, marked_score
from mwpbench.report.search import correction_blocks, search_blocks
from mwpbench.report.slices import slice_tables
from mwpbench.report.summary import leaders
from mwpbench.report.tables import matrix, page_stem, ranked_table, solver_notes
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing, standings
from mwpbench.scoring.outcome import WITHOUT_QUESTION
from mwpbench.settings import as_overrides

HOW_TO_READ = (
    "Rows are ranked by score, and the highest is in bold. A rank alone shows no real difference: "
    '"Behind the best" says whether a row is significantly below the first, after correction over '
    "all pairs. Δ = score − baseline's score, and the stars are for that "
    "difference: * p ≤ 0.05, ** p ≤ 0.01, *** p ≤ 0.001. Holm's correction is over a table's "
    "comparisons; intervals are not adjusted. Scores are from the last epoch unless a solver is "
    "marked select=validation."
)
_FORMATS = {"index.html": "sortable", "leaderboard.csv": "every figure", "leaderboard.tex": "LaTeX"}


@dataclass(frozen=True)
class Chapter:
    """A board's part of a report, made from its standings by metric and supervision."""

    board: Board
    standings: dict[str, dict[str, list[Standing]]]
    sections: list[Section]  # of plug-ins

    @classmethod
    def of(cls, board: Board, test: str, sections: list[Section]) -> "Chapter":
        by_metric = {metric: standings(board, metric, test) for metric in board.metrics}
        return cls(board, by_metric, sections)

    @property
    def stem(self) -> str:
        """The start of the file names of the board's figures."""
        run = self.board.info
        apart = as_overrides(run.ranked_apart)
        key = digest([run.data_key, apart]) if apart else run.data_key
        return f"{page_stem(run.dataset)}-{page_stem(f'{run.preset}-{key[:6]}')}"

    @cached_property
    def ranked(self) -> list[Table]:
        """The ranked tables of the headline metric, one for each supervision."""
        return self._ranked(self.board.info.metric)

    @cached_property
    def headline(self) -> list[Block]:
        """The conditions, the main tables and the unfinished cells."""
        board, metric = self.board, self.board.info.metric
        blocks: list[Block] = [conditions(board)]
        for table, ranked in zip(self.standings.get(metric, {}).values(), self.ranked, strict=True):
            blocks += filter(None, [matrix(board, metric, table), ranked])
        return blocks + self.unfinished

    @property
    def finished(self) -> list[CellRuns]:
        return [cell for cell in self.board.cells.values() if cell.finished]

    @property
    def unfinished(self) -> list[Block]:
        lines = unfinished_cells(self.board)
        return [Text("Unfinished", bold=True), tuple(lines)] if lines else []

    @property
    def overview(self) -> list[Block]:
        """One backbone × method table for all supervisions, and a line on the other solvers."""
        board, metric = self.board, self.board.info.metric
        rows = [row for table in self.standings.get(metric, {}).values() for row in table]
        others = [row for row in rows if row.cell.lacks_backbone]
        line = "; ".join(f"{row.cell.title} {marked_score(row)}" for row in others)
        table = matrix(board, metric, rows, least=1) if rows else None
        return [*filter(None, [table, line and f"Without a backbone: {line}."])]

    @cached_property
    def details(self) -> list[Block]:
        """The further sections of the dataset's page: slices, other metrics and curves."""
        board, headline = self.board, self.board.info.metric
        tables = self.standings.get(headline, {}).values()
        others = (metric for metric in board.metrics if metric not in (headline, WITHOUT_QUESTION))
        parts: dict[str, Iterable[Block]] = {
            "Departures from the papers": departure_blocks(board),
            "Where the score comes from": [
                t for table in tables for t in slice_tables(board, table)
            ],
            "Other metrics": [table for metric in others for table in self._ranked(metric)],
            "Search efficiency": search_blocks(board, self.stem),
            "Learning curves": learning_curve_blocks(board, self.stem),
            "Training curves": loss_blocks(board, self.stem),
        }
        added = ((section.title, blocks) for section, blocks in self.added("dataset").items())
        return headed([*parts.items(), *added])

    @cached_property
    def _added(self) -> dict[Section, list[Block]]:
        return {section: section.blocks(self.board, self.stem) for section in self.sections}

    def added(self, place: Place) -> dict[Section, list[Block]]:
        """The blocks of the plug-ins' sections that go in this place."""
        return {
            section: blocks for section, blocks in self._added.items() if section.place == place
        }

    @property
    def own_pages(self) -> list[Block]:
        """The blocks of all the sections that have a page of their own."""
        return [*chain(*self.added("own-page").values())]

    @property
    def cases(self) -> list[Block]:
        """Case studies of single problems. Compact records are not enough for them."""
        return [*chain(*self.added("cases").values()), *correction_blocks(self.board)]

    def _ranked(self, metric: str) -> list[Table]:
        tables = self.standings.get(metric, {}).values()
        return [ranked_table(self.board, metric, table) for table in tables]


def summary(chapters: list[Chapter]) -> list[Block]:
    """The table that opens a report: who is best on each dataset that runs were trained on."""
    ranked = [
        (c.board, c.board.info.metric, c.standings.get(c.board.info.metric, {}))
        for c in chapters
        if not c.board.info.evaluation
    ]
    return [*filter(None, [leaders(ranked)])]


def evaluations(chapters: list[Chapter]) -> dict[str, list[Block]]:
    """The sections on robustness and transfer, by title, where there is anything to show."""
    boards = [chapter.board for chapter in chapters]
    probed = [f"{b.title}: {line}" for b in boards if b.probe for line in unfinished_cells(b)]
    sections: dict[str, list[Block]] = {
        "Robustness": [*robustness_tables(boards), *([tuple(probed)] if probed else [])],
        "Transfer": [*transfer_tables(boards)],
    }
    return {title: blocks for title, blocks in sections.items() if blocks}


def pages(chapters: list[Chapter], extensions: Extensions) -> Iterator[tuple[str, list[Block]]]:
    """Yield the file name and blocks of each Markdown page."""
    closing: list[Block] = [Heading("How to read the tables", 2), HOW_TO_READ]
    index: list[Block] = [Heading("Leaderboards", 1), *summary(chapters)]
    notes: list[Block] = [Heading("Notes and caveats", 2)]
    links: list[str] = []
    unprobed = (chapter for chapter in chapters if not chapter.board.probe)
    for dataset, group in groupby(unprobed, key=lambda chapter: chapter.board.info.dataset):
        of_dataset, stem = list(group), page_stem(dataset)
        title = of_dataset[0].board.info.titles.dataset
        page: list[Block] = [Heading(title, 1)]
        links.append(Text(f"{title}: rankings, tests and analyses", f"{stem}.md"))
        for chapter in of_dataset:
            page += [Heading(chapter.board.title, 2), *chapter.headline, *chapter.details]
            if not chapter.board.is_transfer:
                index += [Heading(Text(chapter.board.title, f"{stem}.md"), 2), *chapter.overview]
                notes += [
                    Heading(chapter.board.title),
                    " ".join([conditions(chapter.board), *solver_notes(chapter.finished)]),
                    *chapter.unfinished,
                ]
        trained = [chapter for chapter in of_dataset if not chapter.board.is_transfer]
        for section in extensions.sections:
            parts = ((c.board.title, c.added("own-page").get(section, [])) for c in trained)
            if analyses := headed(parts, 2):
                name = f"{stem}-{page_stem(section.name)}.md"
                links.append(Text(f"{title}: {section.title}", name))
                page.append(links[-1])
                cases = (
                    f"Where the runs' own folders were at hand, {stem}-cases.md has case studies."
                )
                yield name, [Heading(f"{title}: {section.name}", 1), *analyses, cases]
        if studies := headed(((c.board.title, c.cases) for c in trained), 2):
            yield f"{stem}-cases.md", [Heading(f"{title}: case studies", 1), *studies]
        yield f"{stem}.md", page + closing
    for title, blocks in evaluations(chapters).items():
        probed = (
            chapter.board for chapter in chapters if chapter.board.probe and title == "Robustness"
        )
        made = headed((board.title, [conditions(board)]) for board in probed)
        links.append(Text(title, f"{title.lower()}.md"))
        yield f"{title.lower()}.md", [Heading(title, 1), *blocks, *made]
    if claims := claims_page([chapter.board for chapter in chapters], extensions.papers):
        links.append(Text("The papers' claims", "claims.md"))
        yield "claims.md", claims
    links.append(Text("What to cite", "citations.md"))
    yield "citations.md", citations_page(chapter.board for chapter in chapters)
    for chapter in chapters:
        for cell in chapter.board.cells.values():
            yield cell_page(cell), cell_blocks(chapter.board, cell)
    links += (Text(f"{name}: {what}", name) for name, what in _FORMATS.items())
    yield "README.md", [*index, Heading("More", 2), tuple(links), *notes, *closing]
