"""What a reader must know about a cell before trusting its score."""

from collections import Counter

from mwpbench.results.boards import Board, CellRuns

_FAR_APART = 0.05  # in accuracy; seeds must also differ by a factor of two


def caveats(board: Board, cell: CellRuns) -> list[str]:
    """Short phrases on runs that diverged or are missing, and on a pick among variants."""
    states = Counter(r.fault or "missing" for r in cell.records.values() if r.fault or not r.done)
    found = [f"{n} of {len(cell.records)} runs {state}" for state, n in sorted(states.items())]
    scores = cell.outcomes(board.info.metric).mean(1)
    if 2 * scores.min() < scores.max() and scores.max() - scores.min() > _FAR_APART:
        found.append(f"seeds diverge, from {100 * scores.min():.1f} to {100 * scores.max():.1f}")
    for key, wording in {"missing": "missing", "unparsed": "unreadable"}.items():
        if count := sum(getattr(result.problems, key) or 0 for result in cell.results):
            found.append(f"{count:,} prediction{'s' * (count > 1)} {wording}")
    variants = [other for other in board.cells.values() if _is_variant(other, cell)]
    if len(variants) > 1 and all(_score(board, cell) >= _score(board, v) for v in variants):
        found.append(f"best of {len(variants)} variants on this data")
    return found


def _is_variant(other: CellRuns, cell: CellRuns) -> bool:
    """Whether it is the same solver, perhaps with other settings, and scored on the same folds."""
    one, two = ((c.info.backbone, c.given_name, c.info.supervision, c.folds) for c in (other, cell))
    return one == two


def _score(board: Board, cell: CellRuns) -> float:
    return float(cell.outcomes(board.info.metric).mean())
