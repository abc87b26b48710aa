"""Training curves."""

from typing import TYPE_CHECKING

import numpy as np

from mwpbench.report.plotting import drawing, panels, shared_legend
from mwpbench.report.tables import in_order
from mwpbench.results.boards import CellRuns

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def with_curves(cells: list[CellRuns]) -> list[CellRuns]:
    """The cells whose runs all logged a loss for several epochs."""
    return [c for c in cells if min((len(record.losses) for record in c.counted), default=0) > 1]


@drawing
def loss_curves(figure: "Figure", cells: list[CellRuns], title: str) -> None:
    """Plot the mean and range of the runs' losses, a panel per backbone, a colour per method."""
    backbones, methods = in_order(cells, "backbone"), in_order(cells, "method")
    for axes, backbone in zip(
        panels(figure, len(backbones), "Training loss"), backbones, strict=True
    ):
        by_method = {cell.info.method: cell for cell in cells if cell.info.backbone == backbone}
        for method, cell in (
            (method, by_method[method]) for method in methods if method in by_method
        ):
            length = min(len(record.losses) for record in cell.counted)
            losses = np.array([record.losses[:length] for record in cell.counted])
            epochs, colour = np.arange(1, length + 1), f"C{list(methods).index(method)}"
            axes.fill_between(epochs, losses.min(0), losses.max(0), color=colour, alpha=0.2, lw=0)
            axes.plot(epochs, losses.mean(0), color=colour, lw=1.2, label=methods[method])
        axes.set_xlabel("Epoch")
        axes.locator_params(axis="x", integer=True)
        axes.set_title(backbones[backbone], fontsize="medium")
    shared_legend(figure)
    figure.suptitle(title, fontsize="medium")
