"""The columns of a ranking, each declared once for every format.

To add one, add an entry to COLUMNS. Each board's ranking then has it: in the terminal, on the
Markdown, HTML and LaTeX pages, and in `leaderboard.csv`.
docs/statistics.md explains the figures.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mwpbench.report.blocks import NOTHING, Text, percent, shown_difference, span
from mwpbench.report.cost import ProcessorColumn
from mwpbench.report.marks import cell_page, compares_one_seed, of_folds, stars
from mwpbench.report.novelty import NOVEL, Novelty
from mwpbench.report.published import PublishedColumn, departures_text
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.published import Published, published
from mwpbench.results.standings import Standing
from mwpbench.settings import as_overrides

P_HOLM = "p (Holm)"


@dataclass(frozen=True)
class Row:
    """What a column is made from: one cell's standing on a board, by one metric."""

    board: Board
    metric: str
    standing: Standing
    footnotes: PublishedColumn  # of its table's published figures
    processors: ProcessorColumn = field(default_factory=ProcessorColumn)  # of its table's times
    floor: float | None = None  # the nearest-neighbour baseline's score

    @property
    def cell(self) -> CellRuns:
        return self.standing.cell

    @property
    def novelty(self) -> Novelty:
        return Novelty(self.board, self.metric)

    @cached_property
    def published(self) -> Published | None:
        return published(self.cell, self.metric)


class Field(NamedTuple):
    """A column of `leaderboard.csv`, and of a Report's `leaderboard`."""

    dtype: str  # as pandas names it
    value: Callable[[Row], Any]


@dataclass(frozen=True, kw_only=True)
class Column:
    """One fact about a row: as text under a heading, as fields of the CSV file, or both.

    Attributes:
        heading: Its heading in tables; None if only the CSV file has it.
        place: Tables sort their columns by this. The CSV file keeps the order of COLUMNS.
        text: Its entry in a table. A column in which every entry is NOTHING is left out.
        in_terminal: False for one that the terminal has no room for.
        fields: Its columns in the CSV file, by name.
    """

    heading: str | None = None
    place: int = 0
    text: Callable[[Row], str] = lambda row: NOTHING
    in_terminal: bool = True
    fields: dict[str, Field] = field(default_factory=dict)


def _solver(row: Row) -> str:
    cell = row.cell
    title = cell.title + of_folds(len(cell.folds), cell.info.folds)
    return Text(title, cell_page(cell), bold=row.standing.rank == 1)


def _variant(row: Row) -> str:
    """A cell's label, and whatever sets its board apart, so that no two rows have one name."""
    run = row.board.info
    named = dict(row.cell.label)
    if run.split == "valid":
        named["validate"] = True
    if run.train_file:
        named["dataset.train_file"] = run.train_file
    if run.evaluation and run.evaluation.is_transfer:
        named["trained_on"] = run.evaluation.trained_on
    if row.board.probe:
        named["probe"] = row.board.probe
    if row.board.mark:
        named["data"] = run.data_key
    return as_overrides(named)


def _interval(row: Row) -> str:
    low, high = map(percent, row.standing.ci)
    return f"{low} to {high} †" if len(row.cell.seeds) == 1 else f"{low} to {high}"


def _behind_best(row: Row) -> str:
    if row.standing.rank in (None, 1):
        return NOTHING
    return {True: "yes", False: "not significantly", None: "untested"}[row.standing.behind_best]


def _delta(row: Row) -> float | None:
    standing = row.standing
    return standing.value - standing.baseline_value if standing.baseline else None


def _delta_text(row: Row) -> str:
    standing = row.standing
    return (
        shown_difference(standing.value, standing.baseline_value) if standing.baseline else NOTHING
    )


def _delta_interval(row: Row) -> str:
    return span(row.standing.comparison.ci if row.standing.comparison else None)


def _p_text(row: Row) -> str:
    standing = row.standing
    if not standing.comparison:
        return "needs 2 seeds" if standing.baseline else NOTHING
    p = standing.comparison.p if standing.p_for_stars is None else standing.p_for_stars
    dagger = "†" if compares_one_seed(standing) else ""
    return f"{p_value(p)} {stars(standing)}{dagger}".strip()


def p_value(p: float | None) -> str:
    if p is None:
        return NOTHING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _seconds(row: Row) -> float | None:
    return None if row.cell.is_external else round(row.cell.seconds_per_run, 2)


def _processor(row: Row) -> str | None:
    return None if row.cell.is_external else row.cell.processor


def _minutes(row: Row) -> str:
    return row.processors.minutes(row.cell)


def _of_test(value: Callable[[Any], Any]) -> Callable[[Row], Any]:
    """A field of the comparison with the baseline, which a cell with one seed lacks."""
    return lambda row: value(row.standing.comparison) if row.standing.comparison else None


def _of_published(value: Callable[[Published], Any]) -> Callable[[Row], Any]:
    return lambda row: value(row.published) if row.published else None


COLUMNS = [
    Column(
        heading="Solver",
        place=20,
        text=_solver,
        fields={
            "dataset": Field("object", lambda row: row.cell.info.dataset),
            "preset": Field("object", lambda row: row.board.info.preset),
            "backbone": Field("object", lambda row: row.cell.info.backbone),
            "method": Field("object", lambda row: row.cell.method),
            "variant": Field("object", _variant),
            "metric": Field("object", lambda row: row.metric),
        },
    ),
    Column(
        heading="Score",
        place=30,
        text=lambda row: Text(percent(row.standing.value), bold=row.standing.rank == 1),
        fields={"value": Field("float64", lambda row: row.standing.value)},
    ),
    Column(
        heading="95% CI",
        place=40,
        text=_interval,
        fields={
            "ci_low": Field("float64", lambda row: row.standing.ci[0]),
            "ci_high": Field("float64", lambda row: row.standing.ci[1]),
        },
    ),
    Column(
        heading="Seeds",
        place=50,
        text=lambda row: str(len(row.cell.seeds)),
        fields={"seeds": Field("int64", lambda row: len(row.cell.seeds))},
    ),
    Column(
        heading="Seed s.d.",
        place=60,
        text=lambda row: percent(row.standing.seed_sd),
        in_terminal=False,
        fields={"seed_sd": Field("float64", lambda row: row.standing.seed_sd)},
    ),
    Column(  # empty if folds are missing
        heading="Rank",
        place=10,
        text=lambda row: str(row.standing.rank or NOTHING),
        fields={"rank": Field("Int64", lambda row: row.standing.rank)},
    ),
    Column(
        heading="Baseline",
        place=80,
        text=lambda row: row.standing.baseline.title if row.standing.baseline else NOTHING,
        fields={
            "baseline": Field(
                "object", lambda row: row.standing.baseline and row.standing.baseline.name
            ),
            "test": Field("object", _of_test(lambda test: test.test)),
        },
    ),
    Column(heading="Δ", place=90, text=_delta_text, fields={"delta": Field("float64", _delta)}),
    Column(
        heading="Δ 95% CI",
        place=100,
        text=_delta_interval,
        in_terminal=False,
        fields={
            "delta_ci_low": Field("float64", _of_test(lambda test: test.ci[0])),
            "delta_ci_high": Field("float64", _of_test(lambda test: test.ci[1])),
        },
    ),
    Column(
        heading=P_HOLM,
        place=110,
        text=_p_text,
        fields={
            "p": Field("float64", _of_test(lambda test: test.p)),
            "p_adjusted": Field("float64", lambda row: row.standing.p_adjusted),
        },
    ),
    Column(  # under cross-validation
        heading="p (N–B)",
        place=120,
        text=lambda row: p_value(row.standing.p_nadeau_bengio),
        fields={"p_nadeau_bengio": Field("float64", lambda row: row.standing.p_nadeau_bengio)},
    ),
    Column(  # what was scored
        fields={
            "supervision": Field("object", lambda row: row.cell.info.supervision),
            "split": Field("object", lambda row: row.cell.info.split),
            "folds": Field("int64", lambda row: len(row.cell.folds)),
            "folds_total": Field("int64", lambda row: row.cell.info.folds),
            "problems": Field("int64", lambda row: len(row.board.listed(row.cell.folds))),
        }
    ),
    Column(
        heading="Minutes per run",
        place=130,
        text=_minutes,
        in_terminal=False,
        fields={"seconds_per_run": Field("float64", _seconds)},
    ),
    Column(  # what stood in for a training file, a parser, a knowledge base or released code
        fields={"substitutes": Field("object", lambda row: "; ".join(row.cell.substitutes))}
    ),
    Column(fields={"floor": Field("float64", lambda row: row.floor)}),
    Column(
        heading="Published",
        place=140,
        text=lambda row: row.footnotes.entry(row.cell),
        fields={
            "published": Field("float64", _of_published(lambda figure: figure.value)),
            "published_source": Field("object", _of_published(lambda figure: figure.source)),
            # Why that figure is not like for like.
            "published_differs": Field(
                "object", _of_published(lambda figure: "; ".join(figure.differences))
            ),
        },
    ),
    Column(
        heading="Behind the best",
        place=70,
        text=_behind_best,
        fields={"behind_best": Field("boolean", lambda row: row.standing.behind_best)},
    ),
    Column(
        heading="Caveats",
        place=150,
        text=lambda row: "; ".join(row.standing.caveats) or NOTHING,
        fields={"caveats": Field("object", lambda row: "; ".join(row.standing.caveats))},
    ),
    Column(  # the method's settings that are not its paper's
        fields={"departures": Field("object", lambda row: departures_text(row.cell))}
    ),
    Column(fields={"processor": Field("object", _processor)}),  # that `seconds_per_run` is for
    Column(
        heading=NOVEL,
        place=45,
        text=lambda row: row.novelty.entry(row.cell),
        fields={"novel": Field("float64", lambda row: row.novelty.score(row.cell))},
    ),
]


def table_entries(row: Row) -> dict[str, str]:
    """A row's entry under each heading, in the order of a table."""
    ordered = sorted(COLUMNS, key=lambda column: column.place)
    return {column.heading: column.text(row) for column in ordered if column.heading}
