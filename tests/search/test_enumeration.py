"""ENUM's enumerator beside brute force."""

from fractions import Fraction
from functools import cache
from itertools import product
from operator import add, mul, sub, truediv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwpbaselines.inputs import Symbols
from mwpbaselines.search.enumeration import EnumerationRules, enumerate_hits
from mwpbaselines.search.parts import FIRST_LEAF, parts_for
from mwpbench.expr.printing import to_infix

OPERATORS = add, sub, mul, truediv
# Formulas that agree here, in exact arithmetic, are taken to be the same.
POINT = [Fraction(n, 1_000_003) for n in (918_273_645, 192_837_465_123, 5_647_382_911)]
EVERY = EnumerationRules(tolerance=1e-4, keep=4096, margin=1e9, unused_cost=1.0)


def found(constants, numbers, answer, most, rules=EVERY, attempts_left=10**9):
    leaves = np.array([np.nan] * FIRST_LEAF + [*constants, *numbers])
    parts = parts_for(constants, len(numbers))
    hits, spent = enumerate_hits(parts, leaves, len(numbers), answer, most, rules, attempts_left)
    symbols = Symbols(tuple("+-*/"), constants, len(numbers))
    return [symbols.decode(row.tolist()) for row in hits.formulas], hits, spent


@cache
def brute_force(constants, numbers, operators):
    """Return each tree of exactly this many operators, as its value here and at POINT."""
    if not operators:
        pairs = zip(map(Fraction, numbers), POINT, strict=False)
        return {*pairs, *((Fraction(c), Fraction(c)) for c in constants)}
    return {
        (work(a, b), work(x, y))
        for left in range(operators)
        for (a, x), (b, y) in product(
            brute_force(constants, numbers, left),
            brute_force(constants, numbers, operators - 1 - left),
        )
        for work in OPERATORS
        if work is not truediv or (b and y)
    }


def at_point(tree):
    work = dict(zip("+-*/", OPERATORS, strict=True))
    return tree.fold(
        lambda leaf: Fraction(leaf) if isinstance(leaf, float) else POINT[leaf.index],
        lambda name, left, right: work[name](left, right),
    )


SPACES = [((1.0,), (7.0, 3.0), 3), ((), (6.0, -2.0, 2.0), 3), ((1.0,), (0.0, 0.5), 3)]
SPACES += [((), (5.0, 2.0), 4), ((1.0,), (4.0,), 5), ((), (3.0,), 6)]


@settings(max_examples=60)
@given(st.sampled_from(SPACES), st.integers(-12, 24), st.sampled_from([1, 1, 2, 3]))
def test_every_formula_is_found_once_and_with_its_fewest_operators(space, top, bottom):
    (constants, numbers, most), answer = space, Fraction(top, bottom)
    fewest = {}
    for operators in range(most + 1):
        for value, identity in brute_force(constants, numbers, operators):
            if abs(value - answer) < EVERY.tolerance:
                fewest.setdefault(identity, operators)
    trees, hits, _ = found(constants, numbers, float(answer), most)
    assert {at_point(tree): len(tree.prefix) // 2 for tree in trees} == fewest
    assert len(trees) == len(fewest) and list(hits.costs) == sorted(hits.costs)


@settings(max_examples=40)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=4), st.integers(1, 30), st.integers(1, 9))
def test_pruning_keeps_the_cheapest(numbers, answer, keep):
    everything = found((1.0,), numbers, answer, 3)[1].costs
    few = found((1.0,), numbers, answer, 3, EVERY._replace(keep=keep, margin=2.0))[1].costs
    assert list(few) == [cost for cost in everything[:keep] if cost <= everything[0] + 2]


@pytest.mark.parametrize(
    ("numbers", "answer", "formula", "cost"),
    [
        ((80, 0.25), 60, "(1 - N1) * N0", 2.75),
        ((0.25, 80), 60, "(1 - N0) * N1", 2.75),
        ((17, 1000, 13), 221, "N0 * N2", 2),
        ((37,), 1369, "N0 * N0", 2.5),
        ((101, 37, 11, 23), 545, "(N3 - N2) * N1 + N0", 3),
        ((545, 37, 23, 11), 101, "N0 - (N2 - N3) * N1", 3),
    ],
)
def test_the_cheapest_has_one_shape_and_no_step_below_zero(numbers, answer, formula, cost):
    trees, hits, _ = found((1.0,), numbers, answer, 4)
    assert (to_infix(trees[0]), hits.costs[0]) == (formula, cost)


@pytest.mark.parametrize(
    ("numbers", "answer", "formula"),
    [
        ((3, 12, 7), 28, "N1 / N0 * N2"),
        ((3, 7, 12), 28, "N1 * N2 / N0"),  # 7 / 3 is no quantity
        ((101, 37, 11), 53, "N0 - N1 - N2"),
        ((101, 37, 11), 149, "N0 + N1 + N2"),
        ((37, 101, 211), 147, "N2 - (N1 - N0)"),
    ],
)
def test_a_formula_is_spelled_by_quantities_that_make_sense(numbers, answer, formula):
    assert to_infix(found((), numbers, answer, 2)[0][0]) == formula


@pytest.mark.parametrize("count", [3, 20, 60])
@pytest.mark.parametrize("attempts_left", [0, 10, 300_000])
def test_many_numbers_stay_within_the_budget_and_the_memory(count, attempts_left):
    numbers = [float(n * n + 7) for n in range(count)]
    trees, _, spent = found((1.0, 100.0), numbers, 77, 5, EVERY._replace(keep=8), attempts_left)
    assert spent <= attempts_left and len(parts_for((1.0, 100.0), count).residues) < 2**19
    assert bool(trees) == (attempts_left > 10)
    assert all(tree.evaluate(numbers) == pytest.approx(77, abs=1e-4) for tree in trees)
