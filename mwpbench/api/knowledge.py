"""The analyses of one run: the function behind `mwpbench knowledge`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mwpbench.api.extensions import section_configs
from mwpbench.config.discovery import import_target
from mwpbench.errors import MwpbenchError
from mwpbench.report.blocks import Heading
from mwpbench.report.extensions import RunAnalysis
from mwpbench.report.files import Files, write_files
from mwpbench.report.markdown import markdown_files
from mwpbench.report.terminal import plain_blocks
from mwpbench.results.collect import collect_runs
from mwpbench.results.finding import finished_run, sweep_and_cell
from mwpbench.store.folders import RunFolder, run_folders
from mwpbench.store.records import RunInfo

_SECTION = "knowledge"  # the section of the report, and the analysis in a record, that it shows
_RUNS_LISTED = 10


@dataclass(frozen=True, kw_only=True)
class KnowledgeReport:
    """A run's analyses. `summary` is what `--json` prints, and `text` what the terminal shows."""

    folder: Path
    summary: dict[str, Any] = field(repr=False)
    text: str = field(repr=False)


def analyse_knowledge(
    run: str | Path, *, out: str | Path | None = None, neighbours: int = 20
) -> KnowledgeReport:
    """Write a run's learned graph and its analyses to `out`, by default `knowledge/` in its folder.

    The runs beside it supply the baseline for the case study, and the other values of α.

    Args:
        neighbours: How many of each word's most probable word edges to export.
    """
    if neighbours < 1:
        raise MwpbenchError(f"neighbours should be at least 1, not {neighbours}")
    folder = _finished_run(Path(run))
    info = folder.read_result().run
    boards = collect_runs([folder, *_sibling_runs(folder, info)])
    board = next(board for board in boards if info.cell_key in board.cells)
    cell = board.cells[info.cell_key]
    section = section_configs().get(_SECTION)
    if not (section and section.for_run):
        raise MwpbenchError(f"no installed plug-in has a section `{_SECTION}` for single runs")
    record = cell.records[info.seed, info.fold]
    analysis: RunAnalysis = import_target(section.for_run)(board, record, neighbours=neighbours)
    if not analysis.blocks:
        raise MwpbenchError(f"{run} is a run of {cell.title}, which has no knowledge base or graph")

    title = f"{board.title}: {cell.title}, fold {info.fold}, seed {info.seed}"
    files: Files = markdown_files("README.md", [Heading(title, 1), *analysis.blocks])
    files |= analysis.files
    target = folder.path / _SECTION if out is None else Path(out)
    write_files(target, files)
    summary = {"run": info.id, **analysis.summary, "files": [str(target / name) for name in files]}
    text = plain_blocks([title, *analysis.blocks])
    return KnowledgeReport(folder=target, summary=summary, text=text)


def _finished_run(path: Path) -> RunFolder:
    """Find the run at `path`, or the one run of the sweep there that learned a graph."""
    _, cell = sweep_and_cell(str(path))
    if cell:
        return finished_run(path)
    folder = RunFolder(path)
    if folder.done:
        return folder
    if folder.config.exists():
        raise MwpbenchError(f"{path}: this run is not done")
    if not (path / "runs").is_dir():
        raise MwpbenchError(
            f"{path} is not a run's folder, such as results/runs/ID: it has no result.json"
        )
    runs = [run for run in run_folders(path) if run.done and _SECTION in run.read_result().analyses]
    if len(runs) != 1:
        listed = "".join(f"\n  {run.path}" for run in runs[:_RUNS_LISTED])
        advice = f"; name one, such as:{listed}" if runs else ""
        raise MwpbenchError(
            f"{path} is a sweep with {len(runs)} finished runs that learned a graph{advice}"
        )
    return runs[0]


def _sibling_runs(folder: RunFolder, info: RunInfo) -> list[RunFolder]:
    """The finished runs beside it with the same dataset, preset and backbone."""
    itself = folder.path.resolve()
    start = info.id.partition("_")[0] + f"_{info.preset}_{info.backbone}_"
    beside = (RunFolder(path) for path in sorted(itself.parent.iterdir()) if path != itself)
    return [run for run in beside if run.path.name.startswith(start) and run.done]
