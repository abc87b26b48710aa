"""The figures of the knowledge analyses."""

from typing import TYPE_CHECKING

import numpy as np

from mwpbaselines.report.knowledge.stored import Trace
from mwpbaselines.report.knowledge.study import AlphaCurve
from mwpbench.sections import panels, shared_legend

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPERATOR_SIGNS = {"-": "−", "*": "×", "/": "÷"}
_LEARNED, _OTHER = "#1f6fb2", "#999999"
_MAX_TOKENS = 120


def precision_bars(
    learned: dict[str, float], baselines: dict[str, float], title: str, figure: "Figure"
) -> None:
    """Draw Precision@50 as bars, for the learned graphs and their baselines."""
    values = {name: 100 * value for name, value in (learned | baselines).items()}
    figure.set_size_inches(4 + 0.07 * max(map(len, values)), 1 + 0.28 * len(values))
    axes = figure.subplots()
    colours = [_LEARNED] * len(learned) + [_OTHER] * len(baselines)
    axes.bar_label(axes.barh(list(values), list(values.values()), color=colours), fmt=" %.1f")
    axes.invert_yaxis()
    axes.set(xlabel="Precision@50 (%)", xlim=(0, max(10, 1.15 * max(values.values()))))
    figure.suptitle(title, fontsize="medium")


def alpha_panels(curves: list[AlphaCurve], metric: str, title: str, figure: "Figure") -> None:
    """Plot accuracy against α, the known share of the knowledge base, a panel per curve."""
    quantity = f"{metric.replace('_', ' ').capitalize()} (%)"
    for axes, curve in zip(panels(figure, len(curves), quantity), curves, strict=True):
        alphas = [100 * alpha for alpha in curve.points]
        value, low, high = 100 * np.array([(p.value, *p.ci) for p in curve.points.values()]).T
        axes.fill_between(alphas, low, high, color=_LEARNED, alpha=0.15, lw=0, label="95% interval")
        axes.plot(alphas, value, "o-", color=_LEARNED, label=curve.labels[0])
        if curve.baseline is not None:
            axes.axhline(100 * curve.baseline, color="black", ls="--", lw=1, label=curve.labels[1])
        axes.set(xticks=alphas, xlabel="α (%)")
        axes.set_title(curve.title.replace(" ", "\n"), fontsize="medium")
    shared_legend(figure)
    figure.suptitle(title, fontsize="medium")


def heat_maps(trace: Trace, figure: "Figure") -> None:
    """Draw a problem's word-operator edges, and below them the attention at each step."""
    maps = [
        ("Edge\nprobability", trace.operators, trace.operator_edges, "Blues"),
        ("Attention\nat each step", trace.symbols, trace.attention, "Oranges"),
    ]
    maps = [entry for entry in maps if entry[1]]
    tokens, heights = trace.tokens[:_MAX_TOKENS], [max(3, len(entry[1])) for entry in maps]
    figure.set_size_inches(2.2 + 0.3 * len(tokens), 1 + 0.3 * sum(heights))
    stack = figure.subplots(len(maps), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, rows, values, colours) in zip(stack, maps, strict=True):
        image = axes.imshow(values[:, :_MAX_TOKENS], colours, aspect="auto", vmin=0)
        axes.set_yticks(range(len(rows)), [OPERATOR_SIGNS.get(row, row) for row in rows])
        axes.set_ylabel(name)
        figure.colorbar(image, pad=0.02, aspect=2.5 * max(3, len(rows)))
    labels = [token[:20] for token in tokens]
    stack[-1].set_xticks(
        range(len(tokens)), labels, rotation=50, ha="right", rotation_mode="anchor"
    )
