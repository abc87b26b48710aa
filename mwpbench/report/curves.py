"""Curves of the training loss by epoch, and of accuracy by the amount of training data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mwpbench.report.blocks import NOTHING, Block, Picture, Table
from mwpbench.report.marks import mark_notes, marked_score
from mwpbench.report.plotting import panels, shared_legend
from mwpbench.report.series import in_order, method_colours
from mwpbench.report.tables import metric_title
from mwpbench.results.boards import Board, CellRuns, table_order
from mwpbench.results.standings import Standing, measure
from mwpbench.run_settings import TRAIN_SHARE
from mwpbench.settings import as_overrides

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def loss_blocks(board: Board) -> Iterator[Block]:
    """The picture of training curves, for the default cells whose runs have several epochs."""
    cells = [c for c in board.default_cells if c.counted and all(r.losses[1:] for r in c.counted)]
    if cells:
        description = "Training loss by epoch: the mean of a cell's runs, within their range"
        yield Picture(f"{board.stem}-loss", description, partial(_draw, cells, board))


def _draw(cells: list[CellRuns], board: Board, figure: "Figure") -> None:
    """Plot the mean and range of the runs' losses, a panel per backbone, a colour per method."""
    backbones, methods = in_order(cells, "backbone"), in_order(cells, "method")
    colours = method_colours(board)
    charts = panels(figure, len(backbones), "Training loss")
    for axes, backbone in zip(charts, backbones, strict=True):
        runs = {cell.info.method: cell.counted for cell in cells if cell.info.backbone == backbone}
        for method in filter(runs.__contains__, methods):
            length = min(len(record.losses) for record in runs[method])
            losses = np.array([record.losses[:length] for record in runs[method]])
            epochs = np.arange(1, length + 1)
            colour = colours[method]
            axes.fill_between(epochs, losses.min(0), losses.max(0), color=colour, alpha=0.2, lw=0)
            axes.plot(epochs, losses.mean(0), color=colour, lw=1.2, label=methods[method])
        axes.set_xlabel("Epoch")
        axes.locator_params(axis="x", integer=True)
        axes.set_title(backbones[backbone], fontsize="medium")
    shared_legend(figure)
    figure.suptitle(board.title, fontsize="medium")


def learning_curve_blocks(board: Board) -> Iterator[Block]:
    """A table and a picture of the cells that differ only in `dataset.train_share`."""
    lines: dict[str, dict[float, Standing]] = defaultdict(dict)
    for cell in sorted(board.cells.values(), key=table_order):
        if cell.finished and cell.folds == board.most_folds and cell.results[0].problems.train:
            others = {key: value for key, value in cell.label.items() if key != TRAIN_SHARE}
            name = f"{cell.solver_title} {as_overrides(others)}".strip()
            lines[name][cell.train_share] = measure(board, cell, board.info.metric)
    curves = {name: dict(sorted(line.items())) for name, line in lines.items() if len(line) > 1}
    shares = sorted({share for curve in curves.values() for share in curve})
    if curves:
        rows = [
            {"Solver": name}
            | {f"{100 * s:g}%": marked_score(curve[s]) if s in curve else NOTHING for s in shares}
            for name, curve in curves.items()
        ]
        points = [point for curve in curves.values() for point in curve.values()]
        title = f"{metric_title(board.info.metric)}, by the share of the training part"
        yield Table(rows, title, mark_notes(points))
        description = "Accuracy against the number of training problems, with 95% intervals"
        yield Picture(f"{board.stem}-learning", description, partial(_draw_learning, curves, board))


def _draw_learning(
    curves: dict[str, dict[float, Standing]], board: Board, figure: "Figure"
) -> None:
    figure.set_size_inches(5.6, 4)
    axes = figure.subplots()
    for name, curve in curves.items():
        points = curve.values()
        sizes = [np.mean([result.problems.train or 0 for result in p.cell.results]) for p in points]
        low, value, high = 100 * np.array([(p.ci[0], p.value, p.ci[1]) for p in points]).T
        (line,) = axes.plot(sizes, value, "o-", label=name)
        axes.fill_between(sizes, low, high, color=line.get_color(), alpha=0.15, lw=0)
    axes.set(xlabel="Training problems", ylabel=metric_title(board.info.metric), xlim=(0, None))
    shared_legend(figure, columns=3)
    figure.suptitle(board.title, fontsize="medium")
