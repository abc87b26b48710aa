"""The page that lists the papers and datasets to cite for a report's runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mwpbench.data.catalog import DATASETS
from mwpbench.report.blocks import Block, Heading, Table, Text
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.departures import installed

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
    """Yield (citation, title) for its datasets, and for its configs where they are installed."""
    run = cell.info
    named = [run.dataset, *([run.evaluation.trained_on] if run.evaluation else [])]
    for name in (name for name in named if name in DATASETS):
        for source in name, *DATASETS[name].made_from:
            yield DATASETS[source].citation, DATASETS[source].title
    for group, name in {"backbone": run.backbone, "method": run.method}.items():
        if not cell.is_external and (component := installed(group, name)).citation:
            yield component.citation, component.title
