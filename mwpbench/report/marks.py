"""The marks and links that go with a score, wherever it is shown."""

from mwpbench.report.blocks import percent
from mwpbench.results.boards import CellRuns
from mwpbench.results.standings import Standing

ONE_SEED_FOOTNOTE = "One seed or one file: the figure leaves out how much another run would differ."


def cell_page(cell: CellRuns) -> str:
    return f"cells/{cell.stem}.md"


def marked_score(row: Standing, *, interval: bool = False) -> str:
    """A score with the marks that `mark_notes` explains, and perhaps its 95% interval.

    Without the interval there is room to say, after any stars, what they are against.
    """
    cell = row.cell
    words = [percent(row.value)]
    if interval:
        words.append(f"[{percent(row.ci[0])}, {percent(row.ci[1])}]")
    marks = stars(row)
    if has_one_seed(row):
        marks += "†"
    if row.caveats:
        marks += "‡"
    if marks:
        words.append(marks)
    if stars(row) and not interval:
        words.append(f"({against(row)})")
    if not cell.complete:
        words.append(f"({len(cell.folds)} of {cell.info.folds} folds)")
    return " ".join(words)


def mark_notes(rows: list[Standing]) -> list[str]:
    """Footnotes for the marks that these rows have."""
    notes = []
    if any(map(stars, rows)):
        notes.append("* p ≤ 0.05, ** p ≤ 0.01, *** p ≤ 0.001, against the cell that is named.")
    if any(map(has_one_seed, rows)):
        notes.append(f"† {ONE_SEED_FOOTNOTE}")
    caveats = (f"‡ {row.cell.title}: {'; '.join(row.caveats)}." for row in rows if row.caveats)
    return notes + list(dict.fromkeys(caveats))


def of_folds(counted: int, total: int) -> str:
    """Words to follow a title, if folds are missing."""
    return f", {counted} of {total} folds" if counted < total else ""


def stars(row: Standing) -> str:
    p = row.p_for_stars
    return "" if p is None else "*" * sum(p <= level for level in (0.05, 0.01, 0.001))


def against(row: Standing) -> str:
    """`above` or `below`, and what sets a row's baseline apart from its cell."""
    assert row.baseline, "only a row with a baseline is tested"
    own, other = row.cell.info.titles, row.baseline.info.titles
    name = row.baseline.title
    if row.baseline.label == row.cell.label and other.backbone:
        if own.backbone == other.backbone:
            name = other.method
        elif own.method == other.method:
            name = other.backbone
    return f"{'above' if row.value > row.baseline_value else 'below'} {name}"


def has_one_seed(row: Standing) -> bool:
    return len(row.cell.seeds) == 1


def compares_one_seed(row: Standing) -> bool:
    return has_one_seed(row) or bool(row.baseline and len(row.baseline.seeds) == 1)
