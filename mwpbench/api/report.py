"""Writing a report: the function behind `mwpbench report`."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mwpbench.api.extensions import load_extensions
from mwpbench.errors import MwpbenchError
from mwpbench.report.blocks import headed
from mwpbench.report.chapters import Chapter
from mwpbench.report.files import Files, remove_other_pages, write_files
from mwpbench.report.html import html_page
from mwpbench.report.latex import latex_document
from mwpbench.report.long_table import LongTable
from mwpbench.report.markdown import markdown_files
from mwpbench.report.pages import HOW_TO_READ, evaluations, pages
from mwpbench.report.terminal import plain_leaderboards
from mwpbench.results.boards import Board
from mwpbench.results.collect import collect, documents
from mwpbench.results.compact import write_records
from mwpbench.stats.choice import AUTO, check_test
from mwpbench.store.folders import compact_files, is_finished_record
from mwpbench.store.removal import take_out_record

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False)
class Report:
    """A written report. `text` is what the terminal shows."""

    folder: Path
    text: str = field(repr=False)
    _table: LongTable = field(repr=False)

    @cached_property
    def leaderboard(self) -> "pd.DataFrame":
        """The report's CSV file, with a row for each cell and metric."""
        return self._table.as_frame()


def write_report(
    sweep: str | Path,
    *more: str | Path,
    out: str | Path | None = None,
    test: str = AUTO,
    pdf: bool = False,
    variants: bool = False,
) -> Report:
    """Write leaderboards and compact records for the runs of these sweeps or earlier reports.

    Args:
        out: By default `report/` in the first folder, or that folder itself if it is a report.
        test: The test of each cell against its baseline.
        pdf: Write each figure as PDF too.
        variants: Show cells with changed settings in the search-efficiency curves too.
    """
    check_test(test)
    boards = collect(map(Path, (sweep, *more)))
    if not boards:
        raise MwpbenchError(f"{sweep} holds no runs")
    folder = _default_folder(Path(sweep)) if out is None else Path(out)
    extensions = load_extensions()
    chapters = [Chapter.of(board, test, extensions.sections, variants=variants) for board in boards]
    table = LongTable(chapters)
    unprobed = (chapter for chapter in chapters if not chapter.board.probe)
    printed = headed(((c.board.title, c.headline + c.details) for c in unprobed), 2)
    printed += headed(evaluations(chapters).items(), 2)
    written = pages(chapters, extensions)
    files: Files = {
        "leaderboard.csv": table.as_csv(),
        "leaderboard.tex": latex_document([HOW_TO_READ, *printed]),
        "index.html": html_page(written),
    }
    for page in written:
        files |= markdown_files(page.name, page.blocks, pdf=pdf)
    write_files(folder, files)
    if not more and folder.resolve() == Path(sweep, "report").resolve():
        _drop_what_is_gone(Path(sweep), folder, boards, files)
    write_records(folder, documents(boards))
    return Report(folder=folder, text=plain_leaderboards(chapters), _table=table)


def update_report(sweep: Path) -> None:
    """Write the sweep's report again, if it has one. With no run left, take the report out too."""
    folder = sweep if (sweep / "leaderboard.csv").exists() else sweep / "report"
    if not (folder / "leaderboard.csv").exists():
        return
    remove_other_pages(folder, [])
    if collect([sweep]):
        write_report(sweep, out=folder)
        return
    for record in compact_files(folder):
        take_out_record(record, sweep)
    for name in "leaderboard.csv", "leaderboard.tex", "index.html":
        (folder / name).unlink(missing_ok=True)


def _drop_what_is_gone(sweep: Path, folder: Path, boards: list[Board], files: Files) -> None:
    """Make a sweep's own report mirror it: take out the records and pages of runs that it lacks."""
    cells = (cell for board in boards for cell in board.cells.values())
    shown = {record.run.id: record for cell in cells for record in cell.records.values()}
    for path in compact_files(folder):
        record = shown.get(path.stem)
        if not record or (not record.done and is_finished_record(path)):
            take_out_record(path, sweep)
    remove_other_pages(folder, files)


def _default_folder(source: Path) -> Path:
    if source.is_file():
        return source.parent / "report"
    return source if (source / "leaderboard.csv").exists() else source / "report"
