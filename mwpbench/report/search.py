"""Search efficiency: how fast the answer-only methods find formulas, and how many are right."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mwpbench.expr.numerals import format_number
from mwpbench.report.blocks import NOTHING, Block, Heading, Picture, Table, Text, percent
from mwpbench.report.marks import cell_page
from mwpbench.report.plotting import shared_legend
from mwpbench.report.published import POLICY, PublishedColumn
from mwpbench.report.tables import declared_notes, in_order, page_stem
from mwpbench.results.boards import Board, CellRuns, shared_label
from mwpbench.results.claims import policy_score
from mwpbench.settings import as_overrides
from mwpbench.store.documents import read_document
from mwpbench.store.searches import MARKS, Search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

_POINTS = 150
_AXES = {"attempts": "Formula attempts", "seconds": "Seconds"}
_INTRODUCTION = (
    "An attempt is one formula executed. A problem is solved once a formula gives its answer, and "
    "a formula is really right if it is equivalent to the gold equation. That, and test accuracy "
    "along the way, are measured after training, which they do not steer. Lines are means over "
    "folds and seeds, and bands the range of the seeds; a dot marks the finished model."
)


def searching_cells(board: Board) -> list[CellRuns]:
    """The cells whose runs all logged a search, in the order of tables."""
    cells = [c for c in board.cells.values() if c.counted and all(r.search for r in c.counted)]
    order = list(product(in_order(cells, "backbone"), in_order(cells, "method")))
    return sorted(cells, key=lambda cell: order.index((cell.info.backbone, cell.info.method)))


def search_blocks(board: Board, stem: str) -> list[Block]:
    """The section on search efficiency: a table, and a figure for each backbone."""
    if not (cells := searching_cells(board)):
        return []
    blocks: list[Block] = [
        " ".join([_INTRODUCTION, *declared_notes(cells, "search")]),
        _table(cells),
    ]
    if any(search.corrected for cell in cells for search in _searches(cell)):
        blocks.append(
            "Some annotations miss their answer. Where the runs' own folders were at hand, "
            f"{page_stem(board.info.dataset)}-cases.md lists them beside the formulas found."
        )
    for number, (name, title) in enumerate(in_order(cells, "backbone").items(), start=1):
        shown = [cell for cell in cells if cell.info.backbone == name]
        title = title or "Solvers without a backbone"
        draw = partial(_figure, shown, f"{title} on {board.title}")
        blocks.append(Picture(f"{stem}-search-{number}", f"Search efficiency of {title}", draw))
    return blocks


def correction_blocks(board: Board) -> list[Block]:
    """A table of annotations that miss their answer, from the run that corrected the most."""
    runs = [
        (record.search.corrected, record.folder, cell, record.run)
        for cell in searching_cells(board)
        for record in cell.counted
        if record.search and record.search.corrected and record.folder  # which alone quotes them
    ]
    if not runs:
        return []
    _, folder, cell, run = max(runs, key=lambda entry: entry[0])
    if not folder.search.exists():
        return []
    search = read_document(folder.search, Search)
    if not search.corrections:
        return []
    rows = [
        {
            "Problem": f"{case.id}: {case.text}",
            "Answer": format_number(case.answer),
            "Annotation": case.annotation,
            "Its value": NOTHING if case.value is None else f"{case.value:.6g}",
            "Formula found": case.found,
        }
        for case in search.corrections
    ]
    summary = (
        f"In fold {run.fold}, {search.flawed_annotations:,} training annotations miss their "
        f"answer. With seed {run.seed}, {cell.title} found a formula that gives it for "
        f"{search.corrected:,} of them, of which these are the first. It may do so by accident."
    )
    return [Heading("Annotations that miss their answer"), summary, Table(rows)]


def _searches(cell: CellRuns) -> list[Search]:
    return [record.search for record in cell.counted if record.search]


def _table(cells: list[CellRuns]) -> Table:
    rows, published = [], PublishedColumn(POLICY)
    for cell in cells:
        searches = _searches(cell)
        row: dict[str, str] = {"Solver": Text(cell.title, cell_page(cell))}
        for mark in MARKS:
            reached = [search.reached.get(str(mark), []) for search in searches]
            means = np.mean(reached, 0) if all(reached) else None
            row[f"Attempts to {mark}%"] = "never" if means is None else f"{means[0]:,.0f}"
            row[f"Seconds to {mark}%"] = "never" if means is None else f"{means[1]:,.1f}"
        solved = fmean(s.finds.solved[-1] / s.problems for s in searches)
        rightly = right = None
        if all(s.finds.judged[-1] for s in searches):
            rightly = fmean(s.finds.solved_rightly[-1] / s.problems for s in searches)
            right = fmean(s.finds.right[-1] / s.finds.judged[-1] for s in searches)
        row["Solved"] = percent(solved)
        row["With a right formula"] = percent(rightly)
        row["Formulas really right"] = percent(right)
        row["Attempts"] = f"{fmean(s.finds.attempts[-1] for s in searches):,.0f}"
        budget = cell.settings.get("method.attempts")
        row["Budget"] = f"{budget:,}" if isinstance(budget, int) else NOTHING
        scores = [s for record in cell.counted if (s := policy_score(cell, record)) is not None]
        row["Policy's score"] = percent(fmean(scores)) if scores else NOTHING
        row["Its published score"] = published.entry(cell)
        rows.append(row)
    notes = [
        "Means over runs; shares are in percent, the first two of the training problems. "
        '"never" means that some run did not get that far.'
    ]
    return Table(rows, "What it takes to solve the training problems", notes + published.notes)


def _solved(search: Search, axis: str) -> Curve:
    return np.array(getattr(search.finds, axis)), np.array(search.finds.solved) / search.problems


def _accuracy(search: Search, axis: str) -> Curve:
    return np.array(getattr(search.tests, axis)), np.array(search.tests.accuracy)


def _right(search: Search, axis: str) -> Curve:
    """The share of formulas that are really right, once 1% of the problems are judged."""
    at, right, judged = (np.array(getattr(search.finds, key)) for key in (axis, "right", "judged"))
    enough = judged >= max(1, search.problems / 100)
    return at[enough], right[enough] / judged[enough]


_PANELS = {
    "Training problems solved (%)": _solved,
    "Found formulas really right (%)": _right,
    "Test accuracy (%)": _accuracy,
}


def _figure(cells: list[CellRuns], title: str, figure: "Figure") -> None:
    """Plot each of `_PANELS` against attempts and against seconds, a line per cell."""
    from matplotlib.ticker import EngFormatter, NullFormatter

    figure.set_size_inches(9.6, 6.2)
    grid = figure.subplots(len(_AXES), len(_PANELS), sharex="row", sharey=True)
    for row, (axis, unit) in zip(grid, _AXES.items(), strict=True):
        for axes, (quantity, measure) in zip(row, _PANELS.items(), strict=True):
            axes.set(xscale="log", xlabel=unit, ylim=(-2, 102))
            # The usual labels of a logarithmic axis are TeX, which reports leave as text.
            axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis == "attempts" else "{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.set_title(quantity, fontsize="medium")
            axes.grid(alpha=0.25, lw=0.5)
            for cell, style in zip(cells, _styles(cells), strict=True):
                curves = [measure(search, axis) for search in _searches(cell)]
                if band := by_seed(curves, len(cell.seeds)):
                    at, seeds = band[0], 100 * band[1]
                    colour = style["color"]
                    axes.fill_between(at, seeds.min(0), seeds.max(0), color=colour, alpha=0.2, lw=0)
                    axes.plot(at, seeds.mean(0), marker="o", ms=3.5, markevery=[-1], **style)
        left, right = row[0].get_xlim()
        searches = [search for cell in cells for search in _searches(cell)]
        # A decade at least, so that there is a label.
        row[0].set_xlim(left=min(max(left, first_progress(searches, axis) / 2), right / 10))
    shared_legend(figure, columns=4 if all(len(s["label"]) < 30 for s in _styles(cells)) else 2)
    figure.suptitle(title, fontsize="medium")


def first_progress(searches: list[Search], axis: str) -> float:
    """The earliest point at which any search has solved 1% of its problems, or 0 if none has."""
    curves = (_solved(search, axis) for search in searches)
    return float(min((point for at, solved in curves for point in at[solved >= 0.01]), default=0))


def by_seed(curves: list[Curve], seeds: int) -> Curve | None:
    """Resample runs' curves, listed seed by seed, as points [P] and each seed's mean [seeds, P].

    The points start once every run has a value. A run that has ended keeps its last.
    """
    shown = [(np.log(at[at > 0]), values[at > 0]) for at, values in curves]
    if not all(len(at) for at, _ in shown):
        return None
    points = np.linspace(max(at[0] for at, _ in shown), max(at[-1] for at, _ in shown), _POINTS)
    runs = np.array([np.interp(points, at, values) for at, values in shown])
    runs[:, -1] = [values[-1] for _, values in shown]
    return np.exp(points), runs.reshape(seeds, -1, _POINTS).mean(1)


def _styles(cells: list[CellRuns]) -> Iterator[dict[str, Any]]:
    """Each cell's line: a colour, and a label with the settings that set it apart in its method."""
    for number, cell in enumerate(cells):
        alike = [other for other in cells if other.info.method == cell.info.method]
        shared = shared_label(alike)
        words = [cell.info.titles.method]
        if distinct := {key: value for key, value in cell.label.items() if key not in shared}:
            words.append(as_overrides(distinct))
        annotated = cell.info.supervision == "annotations"
        if annotated:
            words.append("(annotations)")
        dashes = "--" if number >= 10 or annotated else "-"
        yield {"color": f"C{number % 10}", "ls": dashes, "lw": 1.3, "label": " ".join(words)}
