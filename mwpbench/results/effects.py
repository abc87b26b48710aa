"""Effects: what one method gains over another whatever the backbone, or the other way round."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Literal, TypeAlias

from mwpbench.results.boards import Board, CellRuns, shared_label
from mwpbench.results.published import published_pair
from mwpbench.settings import as_overrides
from mwpbench.stats.effects import PairedSystems, uncertainty_of_mean
from mwpbench.stats.paired import CROSSED_T, Comparison, t_test
from mwpbench.stats.variance import Uncertainty

Axis: TypeAlias = Literal["backbone", "method"]
Pair: TypeAlias = tuple[CellRuns, CellRuns]

SHARED_SEARCH = (
    "A search that the backbones share was run with one seed, so its noise is left out of the "
    "interval."
)
# Datasets whose test problems are largely those of another.
_SAME_PROBLEMS = {"math23k-cv": "math23k", "mawps-1921": "mawps", "svamp-official": "svamp"}


@dataclass(frozen=True, eq=False)
class Effect:
    """The mean difference of pairs of cells on one test set, a pair for each backbone or method."""

    board: Board
    pairs: list[Pair]
    over: Axis  # what differs from pair to pair
    metric: str
    fold: int | None = None  # the only one that counts, if not all do
    times: float = 1.0  # the weight of the second cell's score
    second_board: Board | None = None  # that of the second cells, if it is another

    @property
    def boards(self) -> tuple[Board, Board]:
        return self.board, self.second_board or self.board

    @property
    def folds(self) -> list[int]:
        return self.board.folds_within(self.fold)

    @cached_property
    def systems(self) -> PairedSystems:
        outcomes = []
        for pair in self.pairs:
            first, second = (cell.outcomes(self.metric, self.folds) for cell in pair)
            outcomes.append((first, self.times * second))
        return PairedSystems(outcomes, self.board.groups(self.folds))

    @property
    def delta(self) -> float:
        return self.systems.delta

    @property
    def uncertainty(self) -> Uncertainty | None:
        """None for a single pair with one seed, which says nothing about a trained method."""
        if len(self.pairs) == 1 and min(self.seed_counts) == 1:
            return None
        return self.systems.uncertainty

    @cached_property
    def comparison(self) -> Comparison | None:
        return t_test(CROSSED_T, self.delta, self.uncertainty) if self.uncertainty else None

    @cached_property
    def published(self) -> tuple[float, "Effect"] | None:
        """The effect that papers report, and ours over just the pairs that they have."""
        metrics = self.metric, self.metric
        figures = {pair: published_pair(pair, metrics) for pair in self.pairs}
        known = {pair: both for pair, both in figures.items() if both}
        if not known or len(self.folds) < self.board.info.folds:
            return None
        value = fmean(first - self.times * second for first, second in known.values())
        return value, replace(self, pairs=list(known))

    @property
    def cells(self) -> list[CellRuns]:
        return [cell for pair in self.pairs for cell in pair]

    @property
    def seed_counts(self) -> list[int]:
        return [len(cell.seeds_with(self.folds)) for cell in self.cells]

    @property
    def leaves_out_a_search(self) -> bool:
        """Whether SHARED_SEARCH is true of it."""
        one_seed = (cell for cell in self.cells if len(cell.seeds_with(self.folds)) == 1)
        is_shared = self.over == "backbone" and len(self.pairs) > 1
        return is_shared and any(cell.presentation.has_policy for cell in one_seed)

    @property
    def conditions(self) -> str:
        """The preset, the settings that all its cells changed, and the split unless it is test."""
        info = self.board.info
        words = [f"preset {info.preset}", as_overrides(shared_settings(self.cells))]
        if info.split == "valid":
            words.append("validation data")
        return ", ".join(filter(None, words))

    @property
    def dataset(self) -> str:
        """Its dataset's title, and whatever tells its board from others of these conditions."""
        title = self.board.info.titles.dataset
        if self.board.trained_on:
            title += " with another training file"
        return ", ".join(filter(None, [title, self.board.mark]))

    @property
    def breadth(self) -> str:
        """Words such as `7 backbones, 3 seeds` or `Mine, 1 seed`."""
        return breadth(self.pairs, self.over, self.seed_counts)


@dataclass(frozen=True, eq=False)
class MeanEffect:
    """The plain mean of effects on separate test sets."""

    effects: list[Effect]

    @property
    def delta(self) -> float:
        return fmean(effect.delta for effect in self.effects)

    @property
    def pairs(self) -> int:
        return sum(len(effect.pairs) for effect in self.effects)

    @property
    def is_of_validation(self) -> bool:
        return self.effects[0].board.info.split == "valid"

    @property
    def leaves_out_a_search(self) -> bool:
        """Whether SHARED_SEARCH is true of any of its effects."""
        return any(effect.leaves_out_a_search for effect in self.effects)

    @cached_property
    def comparison(self) -> Comparison:
        parts = [effect.systems.uncertainty for effect in self.effects]
        return t_test(CROSSED_T, self.delta, uncertainty_of_mean(parts))


def shared_settings(cells: list[CellRuns]) -> dict[str, Any]:
    """The settings that all these cells changed. What tuning chose is no condition of theirs."""
    if any(cell.tuning_trials for cell in cells):
        return cells[0].info.ranked_apart
    return shared_label(cells)


def separate_test_sets(effects: Iterable[Effect]) -> list[Effect]:
    """The effects that have an interval. Of those whose test sets overlap, the broadest counts."""
    tested = [effect for effect in effects if effect.comparison]
    broadest: dict[str, Effect] = {}
    for effect in sorted(tested, key=_size):
        dataset = effect.board.info.dataset
        broadest[_SAME_PROBLEMS.get(dataset, dataset)] = effect
    return [effect for effect in tested if effect in broadest.values()]


def _size(effect: Effect) -> tuple[int, int, int]:
    return len(effect.pairs), effect.board.problem_count, sum(effect.seed_counts)


def breadth(pairs: Sequence[Pair], over: Axis, seed_counts: Sequence[int]) -> str:
    """How many backbones or methods these pairs have, or the name of the only one; and seeds."""
    which = f"{len(pairs)} {over}s" if len(pairs) > 1 else getattr(pairs[0][0].info.titles, over)
    fewest, most = min(seed_counts), max(seed_counts)
    seeds = str(most) if fewest == most else f"{fewest} to {most}"
    return f"{which}, {seeds} {'seeds' if most > 1 else 'seed'}"
