"""The analyses of a single run, for `mwpbench knowledge`."""

from dataclasses import replace

import msgspec

from mwpbaselines.report.knowledge.export import graph_files
from mwpbaselines.report.knowledge.sections import case_study, sections
from mwpbaselines.report.knowledge.stored import read_graph, read_summary
from mwpbaselines.report.knowledge.study import alpha_curves, graph_cells
from mwpbench.sections import Board, Record, RunAnalysis

_TOP_SHOWN = 10


def analyse_run(board: Board, record: Record, *, neighbours: int) -> RunAnalysis:
    """Analyse a finished run that has its folder. The board has its baseline and its other α."""
    assert record.result and record.folder
    run = record.run
    place = run.seed, run.fold
    folder = record.folder.path
    cell = board.cells[run.cell_key]
    learned = graph_cells(board)
    curves = alpha_curves(board, learned)
    own = [
        replace(entry, summaries={place: read_summary(folder)})
        for entry in learned
        if entry.cell is cell and place in entry.summaries
    ]
    alone = replace(cell, records={place: record})
    blocks = [*sections(board, [alone], own, curves, _TOP_SHOWN), *case_study(board, own)]
    if blocks and not own:
        blocks.append("This run learned no graph of its own.")

    provenance = record.result.provenance
    summary = {name: provenance.get(name) for name in ("knowledge_base", "knowledge_coverage")}
    if own:
        summary |= msgspec.to_builtins(own[0].first)
    summary["against_ori"] = next((e.flips(run.metric) for e in own if e.paired_runs), None)
    summary["accuracy_by_alpha"] = {
        curve.title: {str(alpha): point.value for alpha, point in curve.points.items()}
        for curve in curves
    }
    graph = read_graph(folder)
    return RunAnalysis(blocks, summary, graph_files(graph, neighbours) if graph else {})
