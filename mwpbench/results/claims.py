"""Setting a paper's claim against the runs at hand, and deciding it where they are fit to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.papers import Claim, Paper, Term
from mwpbench.results.record import Record
from mwpbench.run_settings import KNOWLEDGE
from mwpbench.stats.variance import Uncertainty, crossed_uncertainty, unpaired_uncertainty

HOLDS, FAILS, INCONCLUSIVE, NOT_TESTED = "holds", "fails", "inconclusive", "not tested"
SEEDS_NEEDED = 3


@dataclass(frozen=True)
class Evidence:
    """A claim's two terms, measured with one backbone on one board."""

    board: Board
    cells: tuple[CellRuns, CellRuns]
    values: tuple[float, float]
    obstacles: list[str]  # why it is no test of the claim
    interval: tuple[float, float] | None = None  # of the claim's difference, if it is a test
    outcome: str = NOT_TESTED


def gather(paper: Paper, claim: Claim, boards: list[Board]) -> list[Evidence]:
    """Measure a claim wherever a board of its own or a related dataset has both its terms."""
    found = []
    for board in boards:
        if is_relevant(board, paper, claim):
            for backbone in sorted({cell.info.backbone for cell in board.cells.values()}):
                first, second = (_find(board, backbone, t) for t in (claim.first, claim.second))
                if first and second and can_compare(claim, first, second):
                    found.append(_evidence(paper, claim, board, (first, second)))
    return found


def verdict(claim: Claim, dataset: str, evidence: list[Evidence]) -> str:
    """Decide a claim on one dataset. To hold, it must do so with each of its backbones."""
    tests = [e for e in evidence if e.interval and e.board.info.dataset == dataset]
    outcomes = {test.outcome for test in tests}
    if FAILS in outcomes:
        return FAILS
    if {test.cells[0].info.backbone for test in tests} != set(claim.where[dataset]):
        return NOT_TESTED
    return HOLDS if outcomes == {HOLDS} else INCONCLUSIVE


def policy_score(cell: CellRuns, record: Record) -> float | None:
    """The test accuracy of the policy that did a run's search, if that is not the run's model."""
    if not record.search or not cell.presentation.has_policy:
        return None
    *snapshots, _ = record.search.tests.accuracy
    return snapshots[-1] if snapshots else None


def has_term(cell: CellRuns, backbone: str, term: Term) -> bool:
    """Whether a cell is the backbone with the term's method and settings, and no other change.

    It may have those settings as changes, or as the defaults of its preset.
    """
    if (cell.info.backbone, cell.info.method) != (backbone, term.method) or cell.is_external:
        return False
    has_settings = term.settings.items() <= cell.settings.items()
    return has_settings and cell.beyond_paper.keys() <= term.settings.keys()


def can_compare(claim: Claim, first: CellRuns, second: CellRuns) -> bool:
    """Whether these cells can be a claim's two sides. Two settings take two cells."""
    return first is not second or claim.first.settings == claim.second.settings


def is_relevant(board: Board, paper: Paper, claim: Claim) -> bool:
    """Whether a board has plain test scores on one of the claim's datasets, or a related one."""
    info = board.info
    related = paper.related if claim.related is None else claim.related
    is_plain = info.split == "test" and not (info.evaluation or info.ranked_apart)
    return is_plain and info.dataset in (*claim.where, *related)


def _find(board: Board, backbone: str, term: Term) -> CellRuns | None:
    """Find the complete cell that has this term, and is nearest to its paper."""
    alike = [
        cell
        for cell in board.cells.values()
        if has_term(cell, backbone, term)
        and cell.complete
        and not np.isnan(by_seed(cell, term.measure)).any()
    ]
    return min(alike, key=lambda cell: (len(cell.departures), -len(cell.seeds)), default=None)


def _evidence(
    paper: Paper, claim: Claim, board: Board, cells: tuple[CellRuns, CellRuns]
) -> Evidence:
    terms = list(zip(cells, (claim.first, claim.second), strict=True))
    first, second = (float(by_seed(cell, term.measure).mean()) for cell, term in terms)
    found = (why for cell, term in terms for why in _obstacles(paper, claim, cell, term))
    difference = first - claim.times * second
    if obstacles := list(dict.fromkeys(found)):
        return Evidence(board, cells, (first, second), obstacles)
    # One backbone is enough to refute the claim, so Bonferroni's correction is over them.
    level = 1 - 0.025 / len(claim.where[board.info.dataset])
    margin = _uncertainty(claim, board, cells).quantile(level)
    low, high, outcome = difference - margin, difference + margin, INCONCLUSIVE
    if claim.above < 100 * low and 100 * high < claim.below:
        outcome = HOLDS
    elif 100 * high < claim.above or claim.below < 100 * low:
        outcome = FAILS
    return Evidence(board, cells, (first, second), [], (low, high), outcome)


def differences_from_paper(paper: Paper, claim: Claim, cell: CellRuns, term: Term) -> Iterator[str]:
    """Say how a cell's dataset, backbone and settings are not those that the claim is made for."""
    info = cell.info
    if info.dataset not in claim.where:
        yield "another dataset"
    elif info.backbone not in claim.where[info.dataset]:
        yield "another backbone"
    if info.preset != paper.preset:
        yield f"the preset {info.preset}"
    elif changed := sorted({*cell.beyond_paper, *cell.departures} - {*term.settings, KNOWLEDGE}):
        yield f"another {', '.join(changed)}"


def _obstacles(paper: Paper, claim: Claim, cell: CellRuns, term: Term) -> Iterator[str]:
    yield from differences_from_paper(paper, claim, cell, term)
    roles = {role for result in cell.results for role in result.made_with.substitutes}
    yield from (f"a substitute {role}" for role in sorted(roles))
    if len(cell.seeds) < SEEDS_NEEDED:
        yield f"fewer than {SEEDS_NEEDED} seeds"


def _uncertainty(claim: Claim, board: Board, cells: tuple[CellRuns, CellRuns]) -> Uncertainty:
    """Two scores are paired by problem. Other measures are known only for whole runs."""
    terms = list(zip(cells, (claim.first, claim.second), (1, claim.times), strict=True))
    if claim.is_about_scores:
        first, second = (times * cell.outcomes(board.info.metric) for cell, _, times in terms)
        groups = board.groups(cells[0].folds)
        return crossed_uncertainty(first.mean(0) - second.mean(0), [first, second], groups)
    return unpaired_uncertainty(*samples_of(claim, board, cells))


def samples_of(
    claim: Claim, board: Board, cells: tuple[CellRuns, CellRuns]
) -> tuple[list[NDArray[Any]], float]:
    """Each term's weighted values by seed, and the variance that the test problems add."""
    samples, sampling = [], 0.0
    for cell, term, times in zip(cells, (claim.first, claim.second), (1, claim.times), strict=True):
        values = by_seed(cell, term.measure)
        samples.append(times * values)
        if term.measure in ("score", "policy"):  # the test problems are a sample too
            share = float(values.mean())
            sampling += times**2 * share * (1 - share) / len(board.listed(cell.folds))
    return samples, sampling


def by_seed(cell: CellRuns, measure: str) -> NDArray[Any]:
    """Each seed's mean over the folds; NaN where a run lacks the measure."""
    values = [_measured(cell, record, measure) for record in cell.counted]
    return np.array(values, dtype=float).reshape(len(cell.seeds), -1).mean(1)


def _measured(cell: CellRuns, record: Record, measure: str) -> float | None:
    if measure == "score":
        return float(record.outcomes[record.run.metric].mean())
    if measure == "policy":
        return policy_score(cell, record)
    if measure == "solved":
        return record.search.finds.solved[-1] / record.search.problems if record.search else None
    stored = (analysis.get(measure) for analysis in record.analyses.values())
    return next((value for value in stored if isinstance(value, int | float)), None)
