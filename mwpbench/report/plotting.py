"""Drawing figures in one style, whatever the user's matplotlib settings and fonts."""

import io
import warnings
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SOFTWARE = "mwpbench report"
_PANELS_PER_ROW = 3
_FEW_DECADES = 300  # the ratio of an axis's ends, below which powers of ten are too few labels
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # or every layout would search for each title's place
    "figure.dpi": 130,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.hinting": "no_hinting",  # fitting letters to pixels takes a quarter of the drawing
    "text.parse_math": False,  # a $ in a problem is a dollar
}


def render(draw: Callable[["Figure"], None], file_format: str) -> bytes:
    """Have `draw` fill a new figure, and return that as a `png` or a `pdf`."""
    from matplotlib import __version__, style
    from matplotlib.figure import Figure

    maker = f"{SOFTWARE}, matplotlib {__version__}"
    made_by = (
        {"Software": maker} if file_format == "png" else {"Creator": maker, "CreationDate": None}
    )
    fonts = {"font.family": ["DejaVu Sans", _chinese_font()]}
    with style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        figure, file = Figure(layout="constrained"), io.BytesIO()
        draw(figure)
        _fix_layout(figure)
        figure.savefig(file, format=file_format, metadata=made_by)
    return file.getvalue()


def _fix_layout(figure: "Figure") -> None:
    """Lay a figure out now. `savefig` would draw all of it one more time in order to do so."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)


def panels(figure: "Figure", count: int, quantity: str) -> list["Axes"]:
    """Make `count` small charts in a grid, sharing a y-axis labelled `quantity`."""
    columns, rows = min(count, _PANELS_PER_ROW), -(-count // _PANELS_PER_ROW)
    figure.set_size_inches(1.8 + 2.6 * columns, 0.6 + 2.6 * rows)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes in grid[:, 0]:
        axes.set_ylabel(quantity)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    return list(grid.flat[:count])


def plain_log_axis(axes: "Axes") -> None:
    """Make the x-axis logarithmic, labelled as 0.5, 20 or 3M. Matplotlib's own labels are TeX."""
    from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

    axes.set_xscale("log")
    left, right = axes.get_xlim()
    if right < _FEW_DECADES * left:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    large = EngFormatter(sep="")
    axes.xaxis.set_major_formatter(lambda value, _: large(value) if value >= 1 else f"{value:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.25, lw=0.5)


def shared_legend(figure: "Figure", columns: int = 8) -> None:
    """Put one legend for all the panels below the figure."""
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    entries = {label: handle for panel in pairs for handle, label in panel}
    if entries:
        columns = min(len(entries), columns)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


@cache
def _chinese_font() -> str:
    """Register the Chinese font and name it. An old matplotlib sees only the Japanese face."""
    from matplotlib.font_manager import fontManager

    fontManager.addfont(str(resources.files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"))
    simplified = "Noto Sans CJK SC"
    return simplified if simplified in fontManager.get_font_names() else "Noto Sans CJK JP"
