"""A board's headings, tables and notes as plain text, for Markdown and the terminal alike."""

from dataclasses import dataclass

from mwpbench.report.collect import Board
from mwpbench.report.standings import Standing, standings
from mwpbench.stats.paired import CROSSED_T, MCNEMAR

_SUPERVISION = {
    "equations": "trained on equations",
    "answers": "trained on answers only",
    "annotations": "trained on answers and annotations",
}
_TESTS = {
    CROSSED_T: "Differences are tested by the crossed t-test over seeds and problems.",
    MCNEMAR: "† A cell has one seed, so this is the exact McNemar test on each cell's first seed. "
    "It compares two trained models, not the methods.",
}
NOTHING = "–"


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[dict[str, str]]
    notes: list[str]


def board_title(board: Board) -> str:
    about = board.about
    words = [about["titles"]["dataset"], f"preset {about['preset']}"]
    if about["train_file"]:
        words.append(f"trained on {about['train_file']}")
    if about["split"] == "valid":
        words.append("validation data, not test results")
    return ", ".join(words)


def board_tables(board: Board, metric: str) -> list[Table]:
    name = metric.replace("_", " ").capitalize()
    return [
        Table(f"{name} (%), {_SUPERVISION[supervision]}", list(map(_row, table)), _notes(table))
        for supervision, table in standings(board, metric).items()
    ]


def holes(board: Board) -> list[str]:
    """A line for each cell whose planned runs are not all in its score."""
    lines = []
    for cell in board.cells.values():
        counted, done, planned = len(cell.results), len(cell.finished), len(cell.planned)
        if counted < planned:
            partly = (
                f", and {counted} counted (a seed counts with all its folds)"
                if counted < done
                else ""
            )
            lines.append(f"{cell.title}: {done} of {planned} runs done{partly}")
    return lines


def substitutes(board: Board) -> list[str]:
    """A sentence for each thing that stood in for another, naming the cells unless it is all."""
    cells = [cell for cell in board.cells.values() if cell.finished]
    users: dict[str, list[str]] = {}
    for cell in cells:
        for substitute in cell.substitutes:
            users.setdefault(substitute, []).append(cell.title)
    return [
        f"Substitute {what}"
        + (f", in {', '.join(sorted(titles))}." if len(titles) < len(cells) else ".")
        for what, titles in sorted(users.items())
    ]


def _row(row: Standing) -> dict[str, str]:
    cell, comparison = row.cell, row.comparison
    folds = "" if cell.complete else f", {len(cell.folds)} of {cell.about['folds']} folds"
    shown = {
        "Rank": str(row.rank or NOTHING),
        "Solver": cell.title + folds,
        "Score": f"{100 * row.value:.1f}",
        "95% CI": f"{100 * row.ci[0]:.1f} to {100 * row.ci[1]:.1f}",
        "Seeds": str(len(cell.seeds)),
        "Seed s.d.": NOTHING if row.seed_sd is None else f"{100 * row.seed_sd:.1f}",
        **dict.fromkeys(["Against", "Δ", "Δ 95% CI", "p (Holm)"], NOTHING),
        "Minutes a run": f"{cell.seconds_per_run / 60:.1f}",
    }
    if row.baseline and comparison and row.p_adjusted is not None:
        shown["Against"] = row.baseline.title
        shown["Δ"] = f"{100 * comparison.delta:+.1f}"
        shown["Δ 95% CI"] = f"{100 * comparison.ci[0]:+.1f} to {100 * comparison.ci[1]:+.1f}"
        shown["p (Holm)"] = _p_value(row.p_adjusted) + (" †" if comparison.test == MCNEMAR else "")
    return shown


def _p_value(p: float) -> str:
    stars = "*" * sum(p <= level for level in (0.05, 0.01, 0.001))
    return f"{'<0.001' if p < 0.001 else f'{p:.3f}'} {stars}".strip()


def _notes(table: list[Standing]) -> list[str]:
    comparisons = [row.comparison for row in table if row.comparison]
    notes = [note for test, note in _TESTS.items() if any(c.test == test for c in comparisons)]
    sizes = sorted(
        100 * comparison.detectable for comparison in comparisons if comparison.detectable
    )
    if sizes:
        span = " to ".join(dict.fromkeys(f"{size:.1f}" for size in (sizes[0], sizes[-1])))
        notes.append(
            f"The smallest difference that would be found 80% of the time is {span} points."
        )
    if any(row.rank is None for row in table):
        notes.append("A cell with folds missing is not ranked or tested.")
    return notes
