"""The tests by name, with what each needs and what to keep in mind about it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from mwpbench.errors import MwpbenchError, unknown
from mwpbench.stats import alternatives as other
from mwpbench.stats.paired import CROSSED_T, MCNEMAR, Comparison, compare, crossed_t, mcnemar
from mwpbench.stats.variance import Groups, Outcomes

AUTO = "auto"
NOTES = {
    CROSSED_T: "Differences are tested by the crossed t-test over seeds and problems.",
    MCNEMAR: "This is the exact McNemar test on each side's first seed. "
    "It compares two trained models, not the methods.",
    other.PAIRED_T: "This is the paired t-test over problems, as papers use it. It ignores seeds "
    "and related problems, and can call a fifth of null differences significant.",
    other.PAIRED_T_SEEDS: "This is the paired t-test over seeds. It ignores the choice of "
    "problems, and can call a quarter of null differences significant.",
    other.PAIRED_T_FOLDS: "This is the paired t-test over folds. It ignores that their training "
    "sets overlap.",
    other.NADEAU_BENGIO: "This is Nadeau and Bengio's t-test over folds, which allows for the "
    "overlap of their training sets.",
    other.MULTI_BOOTSTRAP: "This is the multi-bootstrap over seeds and problems. It is "
    "conservative with several seeds, and with one it compares only two trained models.",
}


@dataclass(frozen=True)
class Side:
    """One system's outcomes, with the seed of each row."""

    outcomes: Outcomes
    seeds: Sequence[Hashable]

    def of_seeds(self, seeds: Sequence[Hashable]) -> Outcomes:
        return self.outcomes[[self.seeds.index(seed) for seed in seeds]]


def check_test(test: str) -> None:
    if test not in (AUTO, *NOTES):
        raise unknown("test", test, [AUTO, *NOTES])


def run_test(
    test: str, first: Side, second: Side, groups: Groups | None, folds: Groups | None
) -> Comparison:
    """`folds` gives each problem's fold, if the problems are a whole cross-validation."""
    check_test(test)
    one, two = first.outcomes, second.outcomes
    if test in (other.PAIRED_T_FOLDS, other.NADEAU_BENGIO):
        if folds is None:
            raise MwpbenchError(f"the test {test} needs all the folds of a cross-validation")
        by_fold = other.nadeau_bengio if test == other.NADEAU_BENGIO else other.paired_t_folds
        return by_fold(one, two, folds)
    if test == other.PAIRED_T_SEEDS:
        shared = [seed for seed in first.seeds if seed in second.seeds]
        if len(shared) < 2:
            raise MwpbenchError(f"the test {test} needs two seeds that both sides have")
        return other.paired_t_seeds(first.of_seeds(shared), second.of_seeds(shared))
    if test == CROSSED_T and min(len(one), len(two)) < 2:
        raise MwpbenchError(f"the test {test} needs two seeds on each side")
    if test == MCNEMAR:
        return mcnemar(one[:1], two[:1], groups)
    if test == other.PAIRED_T:
        return other.paired_t(one, two)
    grouped = {AUTO: compare, CROSSED_T: crossed_t, other.MULTI_BOOTSTRAP: other.multi_bootstrap}
    return grouped[test](one, two, groups)
