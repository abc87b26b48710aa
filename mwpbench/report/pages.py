"""What each page of a report holds, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from mwpbench.report.about import cell_blocks, conditions, unfinished_cells
from mwpbench.report.blocks import Block, Heading, Text, headed
from mwpbench.report.chapters import Chapter
from mwpbench.report.citations import citations_page
from mwpbench.report.claims import claims_page
from mwpbench.report.effects import effects_page, methods_plot
from mwpbench.report.evaluations import robustness_tables, transfer_tables
from mwpbench.report.extensions import Extensions
from mwpbench.report.findings import findings
from mwpbench.report.marks import cell_page
from mwpbench.report.rankings import rankings
from mwpbench.report.tables import page_stem
from mwpbench.results.boards import Board
from mwpbench.results.contrasts import Contrasts

FRONT_PAGE = "README.md"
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
class Page:
    name: str  # of its Markdown file
    blocks: list[Block]
    about: str = ""  # the front page's link to it; empty if only other pages lead there
    boards: list[Board] = field(default_factory=list)  # whose problems the HTML page lets one view
    quotes_problems: bool = False


def pages(chapters: list[Chapter], extensions: Extensions) -> list[Page]:
    """All the pages of a report, the front page first."""
    boards = [chapter.board for chapter in chapters]
    contrasts = Contrasts.of(boards)
    others = [
        Page("effects.md", effects_page(contrasts), "Effects of methods and backbones"),
        Page("claims.md", claims_page(boards, extensions.papers), "The papers' claims"),
    ]
    unprobed = (chapter for chapter in chapters if not chapter.board.probe)
    for _, of_dataset in groupby(unprobed, key=lambda chapter: chapter.board.info.dataset):
        others += _dataset_pages(list(of_dataset), extensions)
    others += _evaluation_pages(chapters)
    others.append(Page("citations.md", citations_page(boards), "What to cite"))
    for board in boards:
        others += (Page(cell_page(cell), cell_blocks(board, cell)) for cell in board.cells.values())
    others = [page for page in others if page.blocks]
    return [Page(FRONT_PAGE, _front_page(chapters, contrasts, others)), *others]


def _front_page(chapters: list[Chapter], contrasts: Contrasts, others: list[Page]) -> list[Block]:
    trained = [chapter for chapter in chapters if not chapter.board.info.evaluation]
    boards = [chapter.board for chapter in trained]
    matrices = (
        (Text(chapter.board.title, f"{page_stem(chapter.board.info.dataset)}.md"), chapter.overview)
        for chapter in trained
    )
    links = [Text(page.about, page.name) for page in others if page.about]
    links += (Text(f"{name}: {what}", name) for name, what in _FORMATS.items())
    parts: dict[str, list[Block]] = {
        "Findings": [*findings(boards, contrasts), *methods_plot(contrasts)],
        "Rankings": rankings(boards),
        "Backbones by methods": headed(matrices),
        "More": [tuple(links)],
    }
    return [Heading("Leaderboards", 1), *headed(parts.items(), 2)]


def _dataset_pages(chapters: list[Chapter], extensions: Extensions) -> Iterator[Page]:
    """Yield a dataset's own page, those of the plug-ins' sections, and its case studies."""
    info = chapters[0].board.info
    title = info.titles.dataset
    stem = page_stem(info.dataset)
    trained = [chapter for chapter in chapters if not chapter.board.is_transfer]
    further = []
    for section in extensions.sections:
        parts = ((c.board.title, c.added("own-page").get(section, [])) for c in trained)
        if analyses := headed(parts, 2):
            cases = f"Where the runs' own folders were at hand, {stem}-cases.md has case studies."
            own: list[Block] = [Heading(f"{title}: {section.name}", 1), *analyses, cases]
            name = f"{stem}-{page_stem(section.name)}.md"
            further.append(Page(name, own, f"{title}: {section.title}"))
    blocks: list[Block] = [
        Heading(title, 1),
        *headed(((c.board.title, c.headline + c.details) for c in chapters), 2),
        *(Text(page.about, page.name) for page in further),
        Heading("How to read the tables", 2),
        HOW_TO_READ,
    ]
    about = f"{title}: every cell, with tests, hardware and curves"
    yield Page(f"{stem}.md", blocks, about, [chapter.board for chapter in chapters])
    yield from further
    if studies := headed(((c.board.title, c.cases) for c in trained), 2):
        blocks = [Heading(f"{title}: case studies", 1), *studies]
        yield Page(f"{stem}-cases.md", blocks, quotes_problems=True)


def _evaluation_pages(chapters: list[Chapter]) -> Iterator[Page]:
    probed = [chapter.board for chapter in chapters if chapter.board.probe]
    for title, blocks in evaluations(chapters).items():
        described = probed if title == "Robustness" else []
        made_with = headed((board.title, [conditions(board)]) for board in described)
        yield Page(f"{title.lower()}.md", [Heading(title, 1), *blocks, *made_with], title)


def evaluations(chapters: list[Chapter]) -> dict[str, list[Block]]:
    """The sections on robustness and transfer, by title, where there is anything to show."""
    boards = [chapter.board for chapter in chapters]
    probed = [f"{b.title}: {line}" for b in boards if b.probe for line in unfinished_cells(b)]
    sections: dict[str, list[Block]] = {
        "Robustness": [*robustness_tables(boards), *([tuple(probed)] if probed else [])],
        "Transfer": [*transfer_tables(boards)],
    }
    return {title: blocks for title, blocks in sections.items() if blocks}
