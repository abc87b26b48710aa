"""Search efficiency: how fast the answer-only methods find formulas, and how many are right."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mwpbench.expr.numerals import format_number
from mwpbench.records.boards import Board, CellRuns
from mwpbench.report.blocks import NOTHING, Block, Heading, Picture, Table, Text, percent
from mwpbench.report.plotting import drawing, shared_legend
from mwpbench.report.tables import cell_page, in_order, page_stem
from mwpbench.runs.efficiency import MARKS
from mwpbench.runs.format import CORRECTIONS, read_checked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Search: TypeAlias = dict[str, Any]  # one run's search.json
Curve: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

_PUBLISHED_BUDGET = 10**8
_POINTS = 150
_AXES = {"attempts": "Formula attempts", "seconds": "Seconds"}
_ABOUT = (
    "An attempt is one formula executed. A problem is solved once a formula gives its answer, and "
    "a formula is really right if it is equivalent to the gold equation. That, and test accuracy "
    "along the way, are measured after training, which they do not steer. Lines are means over "
    "folds and seeds, and bands the range of the seeds; a dot marks the finished model. WSFL "
    "searches before its backbone is trained, so up to the dot its accuracy is its policy's."
)
_ABOUT_ENUM = (
    "For ENUM each look-up counts as an attempt too, and its formulas are those that it settled on "
    "in training, dated by when they were enumerated."
)


def searching_cells(board: Board) -> list[CellRuns]:
    cells = [c for c in board.cells.values() if c.counted and all(r.search for r in c.counted)]
    places = [list(in_order(cells, axis)) for axis in ("backbone", "method")]
    return sorted(
        cells,
        key=lambda c: (places[0].index(c.about["backbone"]), places[1].index(c.about["method"])),
    )


def efficiency_blocks(board: Board, stem: str) -> list[Block]:
    """A table, and a figure for each backbone."""
    if not (cells := searching_cells(board)):
        return []
    enumerates = any(cell.about["method"] == "enum" for cell in cells)
    blocks: list[Block] = [f"{_ABOUT} {_ABOUT_ENUM}" if enumerates else _ABOUT, _table(cells)]
    if any(record.search and record.search["corrected"] for c in cells for record in c.counted):
        blocks.append(
            "Some annotations miss their answer. Where the runs' own folders were at hand, "
            f"{page_stem(board.about['dataset'])}-cases.md lists them beside the formulas found."
        )
    for number, (name, title) in enumerate(in_order(cells, "backbone").items(), start=1):
        own = [cell for cell in cells if cell.about["backbone"] == name]
        title = title or "Solvers without a backbone"
        draw = partial(_figure, own, f"{title} on {board.title}")
        blocks.append(Picture(f"{stem}-search-{number}", f"Search efficiency of {title}", draw))
    return blocks


def correction_blocks(board: Board) -> list[Block]:
    """From the run that corrected most, of those whose own folder is at hand."""
    runs = [
        (record.search, record.folder, cell, record.run)
        for cell in searching_cells(board)
        for record in cell.counted
        if record.folder and record.search and record.search["corrected"]
    ]
    if not runs:
        return []
    search, folder, cell, run = max(runs, key=lambda entry: entry[0]["corrected"])
    rows = [
        {
            "Problem": f"{case['id']}: {case['text']}",
            "Answer": format_number(case["answer"]),
            "Annotation": case["annotation"],
            "Its value": NOTHING if case["value"] is None else f"{case['value']:.6g}",
            "Formula found": case["found"],
        }
        for case in read_checked(folder.search, CORRECTIONS)["corrections"]
    ]
    about = (
        f"In fold {run['fold']}, {search['flawed_annotations']:,} training annotations miss their "
        f"answer. With seed {run['seed']}, {cell.title} found a formula that gives it for "
        f"{search['corrected']:,} of them, of which these are the first. It may do so by accident."
    )
    return [Heading("Annotations that miss their answer"), about, Table(rows)] if rows else []


def _table(cells: list[CellRuns]) -> Table:
    rows = []
    for cell in cells:
        searches = [record.search or {} for record in cell.counted]
        row = {"Solver": Text(cell.title, cell_page(cell))}
        for mark in MARKS:
            reached = [search["reached"].get(str(mark)) for search in searches]
            means = np.mean(reached, 0) if all(reached) else None
            row[f"Attempts to {mark}%"] = _or_never(means, lambda m: f"{m[0]:,.0f}")
            row[f"Seconds to {mark}%"] = _or_never(means, lambda m: f"{m[1]:,.1f}")
        ends = [{key: own[-1] for key, own in s["finds"].items()} | s for s in searches]
        budget = cell.results[0].get("settings", {}).get("method.attempts")
        rows.append(
            row
            | {
                "Solved": percent(fmean(end["solved"] / end["problems"] for end in ends)),
                "With a right formula": _judged(ends, "solved_rightly", "problems"),
                "Formulas really right": _judged(ends, "right", "judged"),
                "Attempts": f"{fmean(end['attempts'] for end in ends):,.0f}",
                "Budget": _budget(budget),
            }
        )
    notes = [
        "Means over runs; shares are in percent, the first two of the training problems. "
        '"never" means that some run did not get that far. The published budget is '
        f"{_PUBLISHED_BUDGET:,} attempts."
    ]
    return Table(rows, "What it takes to solve the training problems", notes)


def _or_never(means: Any, spell: Callable[[Any], str]) -> Text:
    return Text("never" if means is None else spell(means))


def _judged(ends: list[Search], part: str, whole: str) -> str:
    judged = all(end["judged"] for end in ends)
    return percent(fmean(end[part] / end[whole] for end in ends) if judged else None)


def _budget(attempts: Any) -> str:
    if not isinstance(attempts, int):
        return NOTHING
    marks = {attempts < _PUBLISHED_BUDGET: " (reduced)", attempts > _PUBLISHED_BUDGET: " (raised)"}
    return f"{attempts:,}{marks.get(True, '')}"


def _solved(search: Search, axis: str) -> Curve:
    return np.array(search["finds"][axis]), np.array(search["finds"]["solved"]) / search["problems"]


def _accuracy(search: Search, axis: str) -> Curve:
    return np.array(search["tests"][axis]), np.array(search["tests"]["accuracy"])


def _right(search: Search, axis: str) -> Curve:
    """From 1% of the problems on, before which the share is noise."""
    at, right, judged = (np.array(search["finds"][key]) for key in (axis, "right", "judged"))
    enough = judged >= max(1, search["problems"] / 100)
    return at[enough], right[enough] / judged[enough]


_PANELS = {
    "Training problems solved (%)": _solved,
    "Found formulas really right (%)": _right,
    "Test accuracy (%)": _accuracy,
}


@drawing
def _figure(figure: "Figure", cells: list[CellRuns], title: str) -> None:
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
                curves = [measure(record.search or {}, axis) for record in cell.counted]
                if band := by_seed(curves, len(cell.seeds)):
                    at, seeds = band[0], 100 * band[1]
                    colour = style["color"]
                    axes.fill_between(at, seeds.min(0), seeds.max(0), color=colour, alpha=0.2, lw=0)
                    axes.plot(at, seeds.mean(0), marker="o", ms=3.5, markevery=[-1], **style)
        left, right = row[0].get_xlim()
        searches = [record.search or {} for cell in cells for record in cell.counted]
        # A decade at least, so that there is a label.
        row[0].set_xlim(left=min(max(left, first_progress(searches, axis) / 2), right / 10))
    shared_legend(figure, columns=4 if all(len(s["label"]) < 30 for s in _styles(cells)) else 2)
    figure.suptitle(title, fontsize="medium")


def first_progress(searches: list[Search], axis: str) -> float:
    """Where the first of them has solved 1% of its problems, or 0 if none has."""
    curves = (_solved(search, axis) for search in searches)
    return float(min((point for at, solved in curves for point in at[solved >= 0.01]), default=0))


def by_seed(curves: list[Curve], seeds: int) -> Curve | None:
    """Points [P] and each seed's mean over its folds [seeds, P], from runs listed seed by seed.

    They start once every run has a value. A run that has ended keeps its last.
    """
    shown = [(np.log(at[at > 0]), values[at > 0]) for at, values in curves]
    if not all(len(at) for at, _ in shown):
        return None
    points = np.linspace(max(at[0] for at, _ in shown), max(at[-1] for at, _ in shown), _POINTS)
    runs = np.array([np.interp(points, at, values) for at, values in shown])
    runs[:, -1] = [values[-1] for _, values in shown]
    return np.exp(points), runs.reshape(seeds, -1, _POINTS).mean(1)


def _styles(cells: list[CellRuns]) -> Iterator[dict[str, Any]]:
    """A colour a cell, and a label with the settings that tell it from its method's others."""
    for number, cell in enumerate(cells):
        alike = [other for other in cells if other.about["method"] == cell.about["method"]]
        own = cell.changes - set.intersection(*(other.changes for other in alike))
        annotated = cell.about["supervision"] == "annotations"
        words = [cell.about["titles"]["method"], *sorted(own), *["(annotations)"] * annotated]
        dashes = "--" if number >= 10 or annotated else "-"
        yield {"color": f"C{number % 10}", "ls": dashes, "lw": 1.3, "label": " ".join(words)}
