"""Scoring, ranking and testing a board's cells on one metric."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from mwpbench.results.baselines import baseline_of
from mwpbench.results.boards import Board, CellRuns
from mwpbench.solver import SUPERVISIONS
from mwpbench.stats.alternatives import PAIRED_T, PAIRED_T_SEEDS, nadeau_bengio
from mwpbench.stats.choice import AUTO, Side, run_test, usable_seeds
from mwpbench.stats.paired import CROSSED_T, Comparison, holm, is_behind_best
from mwpbench.stats.variance import accuracy_interval

_MOSTLY_SEEN = 0.5  # of a transfer's test problems
_LONGEST_LIST = 60  # characters of problems' ids
_FAR_APART = 0.05  # in accuracy; seeds must also differ by a factor of two


@dataclass
class Standing:
    """A cell's row in a table. One with folds missing has no rank and takes part in no test."""

    cell: CellRuns
    value: float  # its accuracy
    ci: tuple[float, float]  # the 95% interval
    seed_sd: float | None
    caveats: list[str]
    rank: int | None = None  # 1 plus the number of higher scores
    behind_best: bool | None = None  # whether significantly below rank 1; None if untested
    baseline: CellRuns | None = None
    baseline_value: float = 0.0
    comparison: Comparison | None = None  # with the baseline; by default it needs two seeds a side
    lacks_seeds: bool = False  # whether it or its baseline is a trained method with one seed
    p_adjusted: float | None = None  # by Holm, over the table's rows that do not lack seeds
    p_nadeau_bengio: float | None = None

    @property
    def p_for_stars(self) -> float | None:
        """The p-value for stars: adjusted, except under the paired t-test, as papers have it."""
        if self.comparison and self.comparison.test == PAIRED_T and not self.lacks_seeds:
            return self.comparison.p
        return self.p_adjusted


def standings(board: Board, metric: str, test: str) -> dict[str, list[Standing]]:
    """Rank and test a board's cells: a table for each supervision, best first and unranked last."""
    tables = {}
    for supervision in SUPERVISIONS:
        cells = [cell for cell in board.cells.values() if cell.info.supervision == supervision]
        table = [
            measure(board, cell, metric) for cell in cells if cell.finished and cell.has(metric)
        ]
        table.sort(key=lambda row: (not row.cell.complete, -row.value, row.cell.title))
        if ranked := [row for row in table if row.cell.complete]:
            _rank(board, ranked, metric)
            _test(board, ranked, metric, test)
        if table:
            tables[supervision] = table
    return tables


def measure(board: Board, cell: CellRuns, metric: str) -> Standing:
    """A cell's score with its interval, before it is ranked or tested."""
    outcomes = cell.outcomes(metric)
    interval = accuracy_interval(outcomes, board.groups(cell.folds))
    seed_sd = float(outcomes.mean(1).std(ddof=1)) if len(outcomes) > 1 else None
    return Standing(cell, float(outcomes.mean()), interval, seed_sd, caveats(board, cell))


def _rank(board: Board, table: list[Standing], metric: str) -> None:
    """Rank the rows, which are sorted by score, and test each against the first."""
    groups, best = board.groups(range(board.info.folds)), table[0].cell.side(metric)
    for row in table:
        row.rank = 1 + sum(other.value > row.value + 1e-12 for other in table)
        side = row.cell.side(metric)
        if row.rank > 1 and not (side.lacks_seeds or best.lacks_seeds):
            row.behind_best = is_behind_best(side.outcomes, best.outcomes, len(table), groups)


def _test(board: Board, table: list[Standing], metric: str, test: str) -> None:
    """Test each row against its baseline."""
    groups, folds = board.groups(range(board.info.folds)), board.fold_numbers()
    cells = [row.cell for row in table]
    for row in table:
        row.baseline = baseline_of(row.cell, cells)
        if row.baseline:
            sides = row.cell.side(metric), row.baseline.side(metric)
            row.baseline_value = float(sides[1].outcomes.mean())
            row.lacks_seeds = any(side.lacks_seeds for side in sides)
            row.comparison = run_test(_applicable_test(test, *sides), *sides, groups, folds)
            if folds is not None and not row.lacks_seeds:
                row.p_nadeau_bengio = nadeau_bengio(sides[0].outcomes, sides[1].outcomes, folds).p
    tested = [(row, row.comparison.p) for row in table if row.comparison and not row.lacks_seeds]
    for (row, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        row.p_adjusted = adjusted


def _applicable_test(test: str, first: Side, second: Side) -> str:
    """The test that was asked for, or the default if that one could not use every seed."""
    used = [side.seeds for side in usable_seeds(test, first, second)]
    unpaired = test == PAIRED_T_SEEDS and (len(first.seeds) < 2 or first.seeds != second.seeds)
    return AUTO if test == CROSSED_T or unpaired or used != [first.seeds, second.seeds] else test


def caveats(board: Board, cell: CellRuns) -> list[str]:
    """List warnings about a cell's score: failed or diverging runs, missing predictions, tuning."""
    records = cell.records.values()
    states = Counter(r.failure or "missing" for r in records if r.failure or not r.done)
    found = [f"{n} of {len(cell.records)} runs {state}" for state, n in sorted(states.items())]
    metric = board.info.metric
    for rival in cell.rivals:
        counted = cell.records[rival.run.seed, rival.run.fold]
        own, other = (f"{100 * run.outcomes[metric].mean():.1f}" for run in (counted, rival))
        found.append(
            f"the run {rival.run.id} has two results: {own} is counted, and {other} is not"
        )
    outcomes = cell.outcomes(metric)
    scores = outcomes.mean(1)
    if 2 * scores.min() < scores.max() and scores.max() - scores.min() > _FAR_APART:
        found.append(f"seeds diverge, from {100 * scores.min():.1f} to {100 * scores.max():.1f}")
    for key, wording in {"missing": "missing", "unparsed": "unreadable"}.items():
        if count := sum(getattr(result.problems, key) or 0 for result in cell.results):
            found.append(f"{count:,} prediction{'s' * (count > 1)} {wording}")
    found += _caveats_of_replies(board, cell)
    counts = [result.problems for result in cell.results]
    if (share := fmean((c.repeated_templates or 0) / c.scored for c in counts)) > _MOSTLY_SEEN:
        found.append(f"trained on the templates of {share:.0%} of these problems")
    if count := round(fmean(result.problems.out_of_reach or 0 for result in cell.results)):
        found.append(
            f"{count:,} problem{'s need' if count > 1 else ' needs'} a constant that it lacks"
        )
    solver = attrgetter(
        "info.backbone", "given_name", "info.supervision", "folds", "train_share", "prompted_model"
    )
    variants = [other for other in board.cells.values() if solver(other) == solver(cell)]
    if len(variants) > 1 and all(outcomes.mean() >= v.outcomes(metric).mean() for v in variants):
        found.append(f"best of {len(variants)} variants on this data")
    return found


def _caveats_of_replies(board: Board, cell: CellRuns) -> Iterator[str]:
    """Yield warnings about a language model's replies, and about how they were read."""
    made = [result.made_with for result in cell.results]
    if count := sum(made_with.replies_cut_short or 0 for made_with in made):
        yield f"{count:,} {'replies' if count > 1 else 'reply'} cut short"
    if count := sum(made_with.prompts_refused or 0 for made_with in made):
        ids = ", ".join(dict.fromkeys(filter(None, (made_with.refused_ids for made_with in made))))
        named = textwrap.shorten(ids, _LONGEST_LIST, placeholder=" …")
        yield f"{count:,} {'prompts' if count > 1 else 'prompt'} refused ({named})"
    if len(models := {made_with.served_model for made_with in made} - {None}) > 1:
        yield f"its runs were answered by {len(models)} different models"
    readers = (run.reader or 0 for other in board.cells.values() for run in other.results)
    own = [run.reader_version for run in cell.results if run.reader or cell.is_prompted]
    if own and min(own) < max(readers):
        yield f"read by version {min(own)} of the reader, until `mwpbench rescore`"
