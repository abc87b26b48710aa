"""Training curves."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mwpbench.report.blocks import Block, Picture
from mwpbench.report.plotting import panels, shared_legend
from mwpbench.report.tables import in_order
from mwpbench.results.boards import Board, CellRuns

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def loss_blocks(board: Board, stem: str) -> Iterator[Block]:
    """The picture of training curves, for the default cells whose runs have several epochs."""
    cells = [c for c in board.default_cells if c.counted and all(r.losses[1:] for r in c.counted)]
    if cells:
        description = "Training loss by epoch: the mean of a cell's runs, within their range"
        yield Picture(f"{stem}-loss", description, partial(_draw, cells, board.title))


def _draw(cells: list[CellRuns], title: str, figure: "Figure") -> None:
    """Plot the mean and range of the runs' losses, a panel per backbone, a colour per method."""
    backbones, methods = in_order(cells, "backbone"), in_order(cells, "method")
    charts = panels(figure, len(backbones), "Training loss")
    for axes, backbone in zip(charts, backbones, strict=True):
        runs = {cell.info.method: cell.counted for cell in cells if cell.info.backbone == backbone}
        for method in filter(runs.__contains__, methods):
            length = min(len(record.losses) for record in runs[method])
            losses = np.array([record.losses[:length] for record in runs[method]])
            epochs, colour = np.arange(1, length + 1), f"C{list(methods).index(method)}"
            axes.fill_between(epochs, losses.min(0), losses.max(0), color=colour, alpha=0.2, lw=0)
            axes.plot(epochs, losses.mean(0), color=colour, lw=1.2, label=methods[method])
        axes.set_xlabel("Epoch")
        axes.locator_params(axis="x", integer=True)
        axes.set_title(backbones[backbone], fontsize="medium")
    shared_legend(figure)
    figure.suptitle(title, fontsize="medium")
