"""What runs cost. Times on different processors are never set side by side as if equal."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

from mwpbench.report.blocks import NOTHING, Block, Picture
from mwpbench.report.plotting import plain_log_axis
from mwpbench.report.series import in_order, method_colours
from mwpbench.results.boards import Board, CellRuns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKERS = "os^Dv<>PX*"


@dataclass
class ProcessorColumn:
    """One table's times, each with the name of a footnote that says what it was taken on."""

    _numbers: dict[str, int] = field(default_factory=dict)

    def mark(self, processor: str) -> str:
        return f"P{self._numbers.setdefault(processor, len(self._numbers) + 1)}"

    def minutes(self, cell: CellRuns) -> str:
        if cell.is_external:
            return NOTHING
        return f"{cell.seconds_per_run / 60:,.1f} ({self.mark(cell.processor)})"

    @property
    def notes(self) -> list[str]:
        notes = [f"(P{number}) On {processor}." for processor, number in self._numbers.items()]
        if len(notes) > 1:
            notes.append("Compare times only on the same processor.")
        return notes


def cost_blocks(board: Board) -> Iterator[Block]:
    """The figure of accuracy against compute, where a processor has run several cells."""
    if board.info.evaluation:  # its times are not those of training
        return
    cells = [
        cell
        for cell in board.main_cells
        if cell.complete and not (cell.is_external or cell.is_superseded)
    ]
    processors = sorted({processor for cell in cells for processor in cell.seconds_by_processor})
    on_each = {p: [c for c in cells if c.seconds_by_processor.get(p)] for p in processors}
    if shown := {processor: own for processor, own in on_each.items() if len(own) > 1}:
        yield (
            "A cell is in the panel of each processor that made some of its runs. The line joins "
            "the cells that no cheaper one beats; many of its steps are within noise."
        )
        description = "Accuracy against the minutes of one run"
        yield Picture(f"{board.stem}-cost", description, partial(_draw, board, shown))


def frontier(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The (cost, score) points that no cheaper one equals or beats, the cheapest first."""
    best: list[tuple[float, float]] = []
    for cost, score in sorted(points, key=lambda point: (point[0], -point[1])):
        if not best or score > best[-1][1]:
            best.append((cost, score))
    return best


def _draw(board: Board, shown: dict[str, list[CellRuns]], figure: "Figure") -> None:
    figure.set_size_inches(2.2 + 3.6 * len(shown), 4.2)
    (charts,) = figure.subplots(1, len(shown), sharey=True, squeeze=False)
    cells = [cell for own in shown.values() for cell in own]
    backbones = in_order(cells, "backbone")
    markers = dict(zip(backbones, cycle(_MARKERS)))
    colours = method_colours(board)
    for axes, (processor, own) in zip(charts, shown.items(), strict=True):
        points = [
            (c.seconds_by_processor[processor] / 60, 100 * c.outcomes(board.info.metric).mean())
            for c in own
        ]
        axes.step(*zip(*frontier(points), strict=True), where="post", color="0.6", lw=1)
        for cell, point in zip(own, points, strict=True):
            axes.plot(*point, markers[cell.info.backbone], color=colours[cell.info.method])
        _label(axes, processor)
    charts[0].set_ylabel("Accuracy (%)")
    for method, title in in_order(cells, "method").items():
        charts[0].plot([], [], lw=6, color=colours[method], label=title)
    for backbone, title in backbones.items():
        charts[0].plot([], [], markers[backbone], color="0.3", label=title or "No backbone")
    figure.legend(loc="outside right center")
    figure.suptitle(board.title, fontsize="medium")


def _label(axes: "Axes", processor: str) -> None:
    plain_log_axis(axes)
    axes.set_xlabel("Minutes per run")
    axes.set_title(processor, fontsize="small")
