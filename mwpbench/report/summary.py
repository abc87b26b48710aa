"""Tables that span boards: who is best on each, and chosen cells by datasets."""

from mwpbench.report.blocks import NOTHING, Table, Text, percent
from mwpbench.report.tables import (
    ABOUT_NEAREST_NEIGHBOUR,
    NEAREST_NEIGHBOUR,
    SUPERVISION,
    about_preset,
    cell_page,
    mark_notes,
    marked_score,
    metric_title,
    nearest_neighbour_score,
    solver_notes,
    table_order,
)
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing

# A board, with a metric and its standings by supervision.
Ranked = tuple[Board, str, dict[str, list[Standing]]]


def leaders(boards: list[Ranked]) -> Table | None:
    """The best cell of each board and supervision, and how sure its lead is."""
    rows = [
        {
            "Dataset": board.title,
            "Learns from": supervision,
            "Best": Text(table[0].cell.title, cell_page(table[0].cell)),
            "Score": percent(table[0].value),
            "95% CI": " to ".join(map(percent, table[0].ci)),
            "Problems": f"{board.problem_count:,}",
            "Seeds": str(len(table[0].cell.seeds)),
            "How sure": _lead([row for row in table if row.rank]),
        }
        for board, _, tables in boards
        for supervision, table in tables.items()
        if table[0].rank
    ]
    return Table(rows, "The highest score (%) in each table") if rows else None


def _lead(table: list[Standing]) -> str:
    """Say how many of the other rows are significantly behind the first."""
    best, *others = table
    caveats = "".join(f"; {caveat}" for caveat in best.caveats)
    if not others:
        return f"the only entry{caveats}"
    if all(row.behind_best is None and row.rank != 1 for row in others):
        return f"untested: that needs two seeds{caveats}"
    behind = sum(bool(row.behind_best) for row in others)
    untested = sum(row.behind_best is None and row.rank != 1 for row in others)
    tied = sum(row.rank == 1 for row in others)
    rest = f", tied with {tied}" * bool(tied) + f", {untested} untested" * bool(untested)
    return f"significantly ahead of {behind} of the {len(others)} others{rest}{caveats}"


def cells_by_datasets(boards: list[Ranked]) -> Table:
    """A row for each cell and a column for each board, with a caption that states the protocols."""
    presets = {board.info.preset for board, _, _ in boards}
    titles = [board.title for board, _, _ in boards]
    if len(presets) == 1:
        titles = [title.replace(f", preset {min(presets)}", "") for title in titles]
    titles = [
        t + f" ({b.info.data_key[:6]})" * (titles.count(t) > 1)
        for t, (b, _, _) in zip(titles, boards, strict=True)
    ]
    shown = [
        (title, row)
        for title, (_, _, tables) in zip(titles, boards, strict=True)
        for table in tables.values()
        for row in table
    ]
    labels = {cell: _label(cell, board) for board, _, _ in boards for cell in board.cells.values()}
    rows: dict[tuple[str, str], dict[str, str]] = {}
    several = len({row.cell.info.supervision for _, row in shown}) > 1
    for title, row in sorted(shown, key=lambda entry: table_order(entry[1].cell)):
        kind = row.cell.info.supervision
        names = {"Solver": labels[row.cell], "Learns from": kind if several else NOTHING}
        entries = rows.setdefault((labels[row.cell], kind), names | dict.fromkeys(titles, NOTHING))
        entries[title] = Text(marked_score(row, interval=True), bold=row.rank == 1)
    scores = (nearest_neighbour_score(board, metric) for board, metric, _ in boards)
    floors = {t: percent(s) for t, s in zip(titles, scores, strict=True) if s is not None}
    if floors:
        names = {"Solver": NEAREST_NEIGHBOUR, "Learns from": "equations" if several else NOTHING}
        rows[NEAREST_NEIGHBOUR, ""] = names | dict.fromkeys(titles, NOTHING) | floors
    standings = [row for _, row in shown]
    metrics = dict.fromkeys(metric for _, metric, _ in boards)
    measure = metric_title(*metrics) if len(metrics) == 1 else "Accuracy (%)"
    sentences = [f"{measure}, with 95% intervals over seeds and problems."]
    sentences += [f"All are {SUPERVISION[standings[0].cell.info.supervision]}."] * (not several)
    sentences += [about_preset(min(presets))] * (len(presets) == 1)
    for title, (board, metric, tables) in zip(titles, boards, strict=True):
        seeds = sorted({len(row.cell.seeds) for table in tables.values() for row in table})
        count = " to ".join(map(str, dict.fromkeys([seeds[0], seeds[-1]])))
        measured = f"{metric.replace('_', ' ')}, " * (len(metrics) > 1)
        sentences.append(
            f"{title}: {measured}{board.info.protocol}; {board.problem_count:,} problems; "
            f"{count} seed{'s' * (seeds[-1] > 1)}."
        )
    among = " among those that learn from the same" * several
    aside = f" The {NEAREST_NEIGHBOUR.lower()} is not ranked." * bool(floors)
    notes = [f"Bold is the highest score{among}, significant or not.{aside}"]
    notes += mark_notes(standings)
    baselines = {labels[row.baseline]: None for row in standings if row.baseline and row.comparison}
    if any("*" in marked_score(row) for row in standings):
        notes.append(
            f"* p ≤ 0.05, ** p ≤ 0.01, *** p ≤ 0.001, after Holm's correction. "
            f"Baselines: {', '.join(baselines)}."
        )
    elif any(row.p_for_stars is not None for row in standings):
        notes.append(
            f"No tested difference from a baseline ({', '.join(baselines)}) is significant."
        )
    notes += [ABOUT_NEAREST_NEIGHBOUR] * bool(floors)
    notes += solver_notes([row.cell for row in standings])
    notes += dict.fromkeys(
        f"Substitute {what}." for row in standings for what in row.cell.substitutes
    )
    return Table(list(rows.values()), " ".join(sentences), notes)


def _label(cell: CellRuns, board: Board) -> str:
    """A cell's title, with "tuned" for its settings if that is enough to tell it on its board."""
    if not cell.tuning_trials:
        return cell.title
    tuned = [other.solver_title for other in board.cells.values() if other.tuning_trials]
    return f"{cell.solver_title} (tuned)" if tuned.count(cell.solver_title) == 1 else cell.title
