"""The analyses of one run: the function behind `mwpbench knowledge`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.report.blocks import Heading
from mwpbench.report.files import Files, write_files
from mwpbench.report.knowledge.export import graph_files
from mwpbench.report.knowledge.sections import case_study, sections
from mwpbench.report.knowledge.study import alpha_curves, graph_cells
from mwpbench.report.markdown import markdown_files
from mwpbench.report.terminal import plain_blocks
from mwpbench.results.collect import collect_runs
from mwpbench.store.folders import RunFolder, run_folders
from mwpbench.store.graphs import read_graph
from mwpbench.store.records import RunInfo

_TOP_SHOWN = 10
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
    result = folder.read_result()
    info, key = result.run, (result.run.seed, result.run.fold)
    boards = collect_runs([folder, *_sibling_runs(folder, info)])
    board = next(board for board in boards if info.cell_key in board.cells)
    learned = graph_cells(board)
    curves = alpha_curves(board, learned)
    cell = board.cells[info.cell_key]
    entries = [
        replace(entry, summaries={key: entry.summaries[key]})
        for entry in learned
        if entry.cell is cell and key in entry.summaries
    ]
    alone = replace(cell, records={key: cell.records[key]})
    blocks = [*sections(board, [alone], entries, curves, _TOP_SHOWN), *case_study(board, entries)]
    if not blocks:
        raise MwpbenchError(f"{run} is a run of {cell.title}, which has no knowledge base or graph")
    if not entries:
        blocks.append("This run learned no graph of its own.")

    title = f"{board.title}: {cell.title}, fold {info.fold}, seed {info.seed}"
    graph = read_graph(folder)
    files: Files = {
        **markdown_files("README.md", [Heading(title, 1), *blocks]),
        **(graph_files(graph, neighbours) if graph else {}),
    }
    target = folder.path / "knowledge" if out is None else Path(out)
    write_files(target, files)
    summary = {
        "run": info.id,
        **{name: result.provenance.get(name) for name in ("knowledge_base", "knowledge_coverage")},
        **(entries[0].first.as_dict() if entries else {}),
        "against_ori": next((e.flips(info.metric) for e in entries if e.paired_runs), None),
        "accuracy_by_alpha": {
            curve.title: {str(alpha): point.value for alpha, point in curve.points.items()}
            for curve in curves
        },
        "files": [str(target / name) for name in files],
    }
    return KnowledgeReport(folder=target, summary=summary, text=plain_blocks([title, *blocks]))


def _finished_run(path: Path) -> RunFolder:
    """Find the run at `path`, or the one run of the sweep there that learned a graph."""
    folder = RunFolder(path)
    if folder.done:
        return folder
    if folder.config.exists():
        raise MwpbenchError(f"{path}: this run is not done")
    if not (path / "runs").is_dir():
        cause = "it has no result.json" if path.exists() else "it does not exist"
        raise MwpbenchError(f"{path} is not a run's folder, such as results/runs/ID: {cause}")
    runs = [run for run in run_folders(path) if run.done and run.knowledge.exists()]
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
