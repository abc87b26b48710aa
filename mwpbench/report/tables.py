"""The ranked table and the backbone × method matrix."""

import re
from collections.abc import Iterable

from mwpbench.files import digest
from mwpbench.report.blocks import NOTHING, Table, Text, percent
from mwpbench.report.columns import P_HOLM, Row, table_entries
from mwpbench.report.cost import ProcessorColumn
from mwpbench.report.marks import (
    ONE_SEED_FOOTNOTE,
    cell_page,
    compares_one_seed,
    has_one_seed,
    mark_notes,
    marked_score,
    of_folds,
)
from mwpbench.report.novelty import NOVEL, Novelty
from mwpbench.report.published import PublishedColumn
from mwpbench.report.series import in_order
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing
from mwpbench.stats.alternatives import PAIRED_T
from mwpbench.stats.choice import NEEDS_SEEDS, NOTES, ONE_SEED
from mwpbench.store.records import RunInfo

NEAREST_NEIGHBOUR = "Nearest-neighbour baseline"
ABOUT_NEAREST_NEIGHBOUR = (
    "The nearest-neighbour baseline applies the most similar training problem's equation."
)
SUPERVISION = {
    "equations": "trained on equations",
    "answers": "trained on answers only",
    "annotations": "trained on answers and annotations",
    "none": "prompted, with no training here",
}
_OTHER_PAGES = ("readme", "claims", "citations", "effects", "robustness", "transfer")
_PRETRAINED_ON_TEST = (
    "A language model's training data may hold these test problems. The numbers probe checks "
    "for memorised answers."
)
_EXTERNAL = (
    "An external system's predictions were made elsewhere, at no preset of ours. What it was "
    "trained on is as declared, and was not checked."
)


def caption(metric: str, supervision: str) -> str:
    return f"{metric_title(metric)}, {SUPERVISION[supervision]}"


def about_preset(run: RunInfo) -> str:
    if run.kind == "external" or run.presentation.has_published_sizes:
        return f"Preset: {run.preset}."
    return f"Preset: {run.preset}, not the published settings."


def metric_title(metric: str) -> str:
    return f"{metric.replace('_', ' ').capitalize()} (%)"


def page_stem(name: str) -> str:
    """A safe file name for a dataset's page. No two names share one, in any letter case."""
    plain = re.sub(r"[^a-z0-9-]+", "_", name.lower()).strip("_-")[:60]
    is_safe = re.fullmatch(r"[a-z0-9_-]+", name) and name not in _OTHER_PAGES
    return name if is_safe else f"{plain or 'data'}-{digest(name)[:6]}"


def declared_notes(cells: Iterable[CellRuns], place: str) -> list[str]:
    """The notes that these cells' configs have for a place on the page, each once."""
    return list(dict.fromkeys(n for cell in cells for n in cell.presentation.notes.get(place, [])))


def nearest_neighbour_score(board: Board, metric: str) -> float | None:
    """The score of applying the most similar training problem's equation to each problem."""
    outcomes = board.fact(f"floor_{metric}", board.most_folds)
    return sum(outcomes) / len(outcomes) if outcomes else None


def ranked_table(board: Board, metric: str, table: list[Standing], *, timed: bool = True) -> Table:
    """Format standings as a table, with the nearest-neighbour baseline and the footnotes.

    Without `timed`, the footnotes on the rows' times are left out.
    """
    published = PublishedColumn(metric)
    processors = ProcessorColumn()
    rows = [table_entries(Row(board, metric, entry, published, processors)) for entry in table]
    if any(row.comparison and row.comparison.test == PAIRED_T for row in table):
        renamed = {P_HOLM: "p (uncorrected)"}
        rows = [{renamed.get(name, name): text for name, text in row.items()} for row in rows]
    novelty = Novelty(board, metric)
    notes = novelty.notes + _notes(table)
    if (score := nearest_neighbour_score(board, metric)) is not None:
        name = NEAREST_NEIGHBOUR + of_folds(len(board.most_folds), board.info.folds)
        entries = {"Solver": name, "Score": percent(score), NOVEL: novelty.nearest_neighbour_entry}
        rows.append(dict.fromkeys(rows[0], NOTHING) | entries)
        notes.append(ABOUT_NEAREST_NEIGHBOUR)
    notes += published.notes
    if timed:
        notes += processors.notes
    return Table(rows, caption(metric, table[0].cell.info.supervision), notes)


def matrix(board: Board, metric: str, table: list[Standing], *, least: int = 2) -> Table | None:
    """Lay out the default cells' scores by backbone and method, if there are `least` of both."""
    kinds = dict.fromkeys(row.cell.info.supervision for row in table)
    cells = [c for c in board.default_cells if c.info.supervision in kinds and not c.lacks_backbone]
    backbones, methods = in_order(cells, "backbone"), in_order(cells, "method")
    if min(len(backbones), len(methods)) < least:
        return None
    standing = {row.cell: row for row in table}
    entries = {(c.info.backbone, c.info.method): _entry(c, standing.get(c)) for c in cells}
    rows = [
        {"Backbone": title} | {methods[m]: entries.get((backbone, m), NOTHING) for m in methods}
        for backbone, title in backbones.items()
    ]
    notes = mark_notes([standing[cell] for cell in cells if cell in standing])
    if "…" in entries.values():
        notes.append("… marks a cell that has no finished run yet.")
    solvers = {row.cell.solver_title for row in table if not row.cell.lacks_backbone}
    if left_out := sorted(solvers - {cell.solver_title for cell in cells}):
        notes.append(f"Left out, as they have other settings: {', '.join(left_out)}.")
    variant = "each tuned" if all(cell.tuning_trials for cell in cells) else cells[0].variant
    shared = f" ({variant})" if variant else ""
    if len(kinds) == 1:
        return Table(rows, f"{caption(metric, *kinds)}, by backbone and method{shared}", notes)
    for kind in reversed(kinds):
        titles = in_order((cell for cell in cells if cell.info.supervision == kind), "method")
        if titles:
            notes.insert(0, f"{SUPERVISION[kind].capitalize()}: {', '.join(titles.values())}.")
    return Table(rows, f"{metric_title(metric)}, by backbone and method{shared}", notes)


def _entry(cell: CellRuns, row: Standing | None) -> str:
    if row is None:
        return Text("…", cell_page(cell))
    return Text(marked_score(row), cell_page(cell), bold=row.rank == 1)


def _notes(table: list[Standing]) -> list[str]:
    comparisons = [row.comparison for row in table if row.comparison]
    used = [test for test in NOTES if any(c.test == test for c in comparisons)]
    notes = [NOTES[test] for test in used]
    if any(map(has_one_seed, table)):
        notes.append(f"† {ONE_SEED_FOOTNOTE}")
    if any(row.comparison and compares_one_seed(row) for row in table):
        notes.append(ONE_SEED)
    if any(row.lacks_seeds and not row.comparison for row in table):
        notes.append(NEEDS_SEEDS)
    if any(row.p_nadeau_bengio is not None for row in table):
        notes.append("N–B is Nadeau and Bengio's test over folds, uncorrected.")
    if sizes := sorted(filter(None, (comparison.detectable for comparison in comparisons))):
        span = " to ".join(dict.fromkeys(map(percent, (sizes[0], sizes[-1]))))
        notes.append(
            f"The smallest difference that would be found 80% of the time is {span} points."
        )
    notes += solver_notes([row.cell for row in table])
    if any(row.rank is None for row in table):
        notes.append("A cell with folds missing is not ranked or tested.")
    return notes


def solver_notes(cells: list[CellRuns]) -> list[str]:
    """What a reader must know of these solvers: notes, departures, tuning and origin."""
    notes = declared_notes(cells, "table")
    if methods := in_order((cell for cell in cells if cell.departures), "method").values():
        notes.append(f"Not at their papers' own settings: {', '.join(methods)}.")
    for trials in sorted({cell.tuning_trials for cell in cells} - {0}):
        tuned = "; ".join(cell.title for cell in cells if cell.tuning_trials == trials)
        count = "1 trial" if trials == 1 else f"{trials} trials"
        notes.append(f"Tuned on validation data, with {count}: {tuned}.")
    if any(cell.info.supervision == "none" for cell in cells):
        notes.append(_PRETRAINED_ON_TEST)
    if any(cell.is_external for cell in cells):
        notes.append(_EXTERNAL)
    return notes
