"""Effects over backbones and datasets, as tables and forest plots."""

import textwrap
from functools import partial
from typing import TYPE_CHECKING, Any

from mwpbench.report.blocks import (
    NOTHING,
    Block,
    Heading,
    Picture,
    Table,
    Text,
    estimate,
    headed,
    listed,
    points,
    span,
)
from mwpbench.report.columns import p_value
from mwpbench.report.plotting import shared_legend
from mwpbench.results.contrasts import Contrast, Contrasts
from mwpbench.results.effects import SHARED_SEARCH, Effect, MeanEffect

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INTRODUCTION = (
    "An effect is the mean difference in accuracy, in points, over all the backbones that both "
    "methods have. A backbone's effect is likewise a mean over methods. Its interval allows for "
    "the choice of problems, of seeds and of backbones. With a single backbone, it speaks for that "
    "one alone. Cells with changed settings are left out. "
    "Nothing here is corrected for the number of rows."
)
_FOOTNOTE = f"† {SHARED_SEARCH}"
_NOTE_WIDTH = 70  # the characters that fit below a panel
_OF_METHODS = "Each method against its baseline"
_OF_SUPERVISION = "Answers alone against gold equations"
_OF_BACKBONES = "Each backbone against its baseline"


def effects_page(contrasts: Contrasts) -> list[Block]:
    """A forest plot and a table for each kind of contrast; nothing if there is none."""
    parts = []
    for name, (title, own) in _kinds(contrasts).items():
        blocks: list[Block] = [*forest_plot(name, title, own), _table(own)] if own else []
        parts.append((title, blocks))
    sections = headed(parts, 2)
    return [Heading("Effects", 1), _INTRODUCTION, *sections] if sections else []


def effect_tables(contrasts: Contrasts) -> list[Table]:
    """The tables alone, each with a caption that can stand without the page."""
    captions = ((own, f"{title}. {_INTRODUCTION}") for title, own in _kinds(contrasts).values())
    return [_table(own, caption) for own, caption in captions if own]


def methods_plot(contrasts: Contrasts) -> list[Picture]:
    return forest_plot("methods", _OF_METHODS, contrasts.methods)


def _kinds(contrasts: Contrasts) -> dict[str, tuple[str, list[Contrast]]]:
    return {
        "methods": (_OF_METHODS, contrasts.methods),
        "supervision": (_OF_SUPERVISION, contrasts.supervision),
        "backbones": (_OF_BACKBONES, contrasts.backbones),
    }


def _table(contrasts: list[Contrast], caption: str = "") -> Table:
    rows = [{"A − B": c.title} | _entries(row) for c in contrasts for row in c.rows]
    effects = [effect for contrast in contrasts for effect in contrast.effects]
    notes = []
    if any(effect.published for effect in effects):
        notes.append(
            "A published effect is for its paper's settings and protocol, which are not ours. The "
            "last column has our effect over just the pairs that the paper reports."
        )
    if any(not effect.comparison for effect in effects):
        notes.append("One seed of a single pair has no interval, and is left out of any mean.")
    if any(effect.leaves_out_a_search for effect in effects):
        notes.append(_FOOTNOTE)
    if any(len(contrast.rows) > len(contrast.effects) for contrast in contrasts):
        notes.append("Of datasets with the same problems, a mean counts the one with most pairs.")
    return Table(rows, caption, notes)


def _entries(row: Effect | MeanEffect) -> dict[str, str]:
    comparison = row.comparison
    entries = {
        "On": _subject(row),
        "Conditions": (row if isinstance(row, Effect) else row.effects[0]).conditions,
        "Effect": Text(points(row.delta), bold=isinstance(row, MeanEffect)),
        "95% CI": span(comparison.ci if comparison else None) + _mark(row),
        "p": p_value(comparison.p if comparison else None),
        "Published": NOTHING,
        "Ours on its pairs": NOTHING,
    }
    if isinstance(row, Effect) and row.published:
        value, alike = row.published
        entries["Published"] = points(value)
        if len(alike.pairs) < len(row.pairs):
            entries["Ours on its pairs"] = f"{with_interval(alike)}; {alike.breadth}"
    return entries


def _mark(row: Effect | MeanEffect) -> str:
    """The dagger of an interval that leaves out a search's noise, or else nothing."""
    return " †" if row.leaves_out_a_search else ""


def _subject(row: Effect | MeanEffect) -> str:
    if isinstance(row, MeanEffect):
        return f"Mean of {listed(effect.dataset for effect in row.effects)}"
    return f"{row.dataset} ({row.breadth})"


def with_interval(row: Effect | MeanEffect) -> str:
    """An effect as `+0.3 (-0.6 to +1.2)`."""
    return estimate(row.delta, row.comparison.ci if row.comparison else None)


def forest_plot(name: str, title: str, contrasts: list[Contrast]) -> list[Picture]:
    """The plot of the contrasts' effects that have an interval; nothing if none has."""
    shown = [contrast for contrast in contrasts if contrast.headline]
    description = f"{title}: effects with 95% intervals"
    return [Picture(f"effects-{name}", description, partial(_draw, shown, title))] if shown else []


def _draw(contrasts: list[Contrast], title: str, figure: "Figure") -> None:
    """Draw a panel for each contrast, as their sizes differ too much for one axis."""
    panels = [[row for row in contrast.rows if row.comparison] for contrast in contrasts]
    conditions = {row.conditions for rows in panels for row in rows if isinstance(row, Effect)}
    heights = [len(rows) + 0.4 for rows in panels]
    figure.set_size_inches(8.4, 0.9 + 0.2 * sum(heights) + 0.52 * len(panels))
    charts = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, contrast, rows in zip(charts, contrasts, panels, strict=True):
        _panel(axes, rows, names_conditions=len(conditions) > 1)
        axes.set_title(contrast.title, loc="left", fontsize="medium", pad=2)
    notes = ["Difference in accuracy (points). Each panel has its own scale."]
    if any(row.leaves_out_a_search for rows in panels for row in rows):
        notes.append(textwrap.fill(_FOOTNOTE, _NOTE_WIDTH))
    charts[-1].set_xlabel("\n".join(notes))
    shared_legend(figure)
    figure.suptitle(f"{title}, {conditions.pop()}" if len(conditions) == 1 else title)


def _panel(axes: "Axes", rows: list[Effect | MeanEffect], *, names_conditions: bool) -> None:
    axes.axvline(0, color="0.5", lw=0.8)
    labels = []
    for place, row in enumerate(rows):
        assert row.comparison, "only rows with an interval are drawn"
        low, high = row.comparison.ci
        style: dict[str, Any]
        if isinstance(row, MeanEffect):
            labels.append(_mean_label(row, rows))
            style = {"marker": "D", "color": "black", "label": "Mean over datasets"}
        else:
            labels.append(_subject(row) + (f"\n{row.conditions}" if names_conditions else ""))
            style = {"marker": "o", "color": "tab:blue", "label": "Ours, with its 95% interval"}
        axes.plot([100 * low, 100 * high], [place, place], color=style["color"], lw=1.4)
        axes.plot(100 * row.delta, place, ms=4.5, ls="", **style)
        if isinstance(row, Effect) and row.published:
            label = "Published, with its paper's settings and backbones"
            axes.plot(100 * row.published[0], place, "x", color="tab:red", ms=5.5, label=label)
    places = range(len(rows))
    axes.set_yticks(places, labels, fontsize="small")
    axes.set_ylim(len(rows) - 0.3, -0.7)
    figures = axes.secondary_yaxis("right")
    estimates = [with_interval(row) + _mark(row) for row in rows]
    figures.set_yticks(places, estimates, fontsize="small")
    for side in axes, figures:
        side.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelsize="small")
    axes.spines["left"].set_visible(False)
    figures.spines["right"].set_visible(False)


def _mean_label(mean: MeanEffect, rows: list[Effect | MeanEffect]) -> str:
    effects = (row for row in rows if isinstance(row, Effect))
    alike = (effect for effect in effects if effect.conditions == mean.effects[0].conditions)
    left_out = [effect.dataset for effect in alike if effect not in mean.effects]
    return f"Mean, without {listed(left_out)}" if left_out else "Mean"
