"""The page that lists the papers and datasets to cite for a report's runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mwpbench.data.catalog import DATASETS
from mwpbench.report.blocks import Block, Heading, Table, Text
from mwpbench.results.boards import Board, CellRuns

_ALSO = (
    "Also cite any knowledge base, encoder or language model that the datasets' pages name. "
    "For mwpbench itself, see its CITATION.cff."
)


def citations_page(boards: Iterable[Board]) -> list[Block]:
    """List each source once, with what it is the source of. Only finished runs count."""
    cells = [cell for board in boards for cell in board.cells.values() if cell.finished]
    uses: dict[str, set[str]] = defaultdict(set)
    for citation, title in (source for cell in cells for source in _sources(cell)):
        uses[citation].add(title)
    rows = [{"For": ", ".join(sorted(uses[cited])), "Cite": cited} for cited in sorted(uses)]
    table = [Table(rows)] if rows else []
    return [Heading("What to cite", 1), *table, _ALSO, Text("The leaderboards", "README.md")]


def _sources(cell: CellRuns) -> Iterator[tuple[str, str]]:
    """Yield (citation, title) for its datasets, its backbone and its method."""
    run = cell.info
    named = [run.dataset, *([run.evaluation.trained_on] if run.evaluation else [])]
    for name in (name for name in named if name in DATASETS):
        for source in name, *DATASETS[name].made_from:
            yield DATASETS[source].citation, DATASETS[source].title
    for axis, citation in cell.presentation.citations.items():
        yield citation, getattr(run.titles, axis)
