"""Which claims a planned sweep would give a verdict on, once all its runs are done."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.claims import (
    SEEDS_NEEDED,
    can_compare,
    differences_from_paper,
    has_term,
    is_relevant,
)
from mwpbench.results.papers import Claim, Paper, Term


@dataclass(frozen=True)
class ClaimAhead:
    """The datasets on which planned runs would decide a claim."""

    paper: Paper
    claim: Claim
    settled_on: list[str]  # under the paper's own settings
    measured_on: list[str]  # under any, which gives the verdict for the runs at hand


def claims_ahead(
    papers: list[Paper], boards: list[Board], with_substitutes: Collection[str]
) -> list[ClaimAhead]:
    """List the claims that these boards of planned runs bear on.

    Args:
        with_substitutes: The keys of the cells in which something stands in for a paper's input.
    """
    found = []
    for paper in papers:
        for claim in paper.claims:
            relevant = [board for board in boards if is_relevant(board, paper, claim)]
            measured = [board for board in relevant if _measures(board, claim)]
            settled = [b for b in measured if _settles(b, paper, claim, with_substitutes)]
            if measured:
                found.append(ClaimAhead(paper, claim, _datasets(settled), _datasets(measured)))
    return found


def _measures(board: Board, claim: Claim) -> bool:
    """Whether some backbone has both terms, on all folds."""
    backbones = {cell.info.backbone for cell in board.cells.values()}
    return any(
        can_compare(claim, first, second)
        for backbone in backbones
        for first in _cells(board, backbone, claim.first)
        for second in _cells(board, backbone, claim.second)
    )


def _settles(board: Board, paper: Paper, claim: Claim, with_substitutes: Collection[str]) -> bool:
    """Whether each of the claim's backbones has both terms as the paper does, with enough seeds."""

    def is_a_test(cell: CellRuns, term: Term) -> bool:
        has_substitute = cell.substitutes or cell.info.cell_key in with_substitutes
        if has_substitute or _whole_seeds(cell) < SEEDS_NEEDED:
            return False
        return not any(differences_from_paper(paper, claim, cell, term))

    return board.info.dataset in claim.where and all(
        any(is_a_test(cell, term) for cell in _cells(board, backbone, term))
        for backbone in claim.where[board.info.dataset]
        for term in (claim.first, claim.second)
    )


def _cells(board: Board, backbone: str, term: Term) -> list[CellRuns]:
    cells = (cell for cell in board.cells.values() if has_term(cell, backbone, term))
    return [cell for cell in cells if _whole_seeds(cell) and _may_have(cell, term.measure)]


def _may_have(cell: CellRuns, measure: str) -> bool:
    """Whether its runs can have this measure. Only a run shows what a method's analyses hold."""
    if measure == "policy":
        return cell.presentation.has_policy
    return measure != "solved" or cell.info.supervision in ("answers", "annotations")


def _whole_seeds(cell: CellRuns) -> int:
    """How many of its seeds are planned on every fold."""
    folds_by_seed = Counter(seed for seed, _ in cell.records)
    return sum(folds == cell.info.folds for folds in folds_by_seed.values())


def _datasets(boards: list[Board]) -> list[str]:
    return list(dict.fromkeys(board.info.dataset for board in boards))
