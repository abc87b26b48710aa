"""ENUM's enumerator on Math23K, and on MathQA, which has the most numbers."""

import time

import numpy as np
import pytest
from workloads import set_up

from mwpbaselines.inputs import SYMBOL
from mwpbaselines.search.candidates import rules_of
from mwpbaselines.search.enumeration import enumerate_hits
from mwpbaselines.search.formulas import execute
from mwpbaselines.search.parts import MAX_NUMBERS, parts_for
from mwpbaselines.search.space import SearchSpace
from mwpbaselines.settings.answers import EnumSettings
from mwpbench import Example

TARGETS = {3: 0.5, 4: 5, 5: 0}  # milliseconds a problem
SHAPES = 1, 1, 2, 5, 14, 42


@pytest.mark.parametrize("most", TARGETS)
@pytest.mark.parametrize("dataset", ["math23k", "mathqa"])
def test_enumerating(race, dataset, most):
    """The baseline is brute force: executing every tree, at our own evaluator's speed."""
    context, problems = set_up({"dataset": dataset, "method": "enum"}, "valid")
    space = SearchSpace([Example(p.question, p.answer) for p in problems], context.settings)
    chosen, constants = space.searchable[: 1000 if most < 5 else 300], space.symbols.constants
    counts = np.minimum(space.last_symbols - space.symbols.first_slot, MAX_NUMBERS)[chosen]
    parts = {count: parts_for(constants, int(count)) for count in set(counts)}
    rules, attempts_left = (
        rules_of(EnumSettings.of(context.settings)),
        context.settings["method.attempts_a_problem"],
    )
    leaves = counts + float(len(constants))
    trees = sum(SHAPES[n] * 4**n * leaves ** (n + 1) for n in range(most + 1)).sum()
    tree = [1] * most + [space.symbols.first_leaf] * (most + 1)
    formulas, owners = np.tile(np.array(tree, SYMBOL), (10**6, 1)), np.zeros(10**6, np.int64)
    work = {}

    def enumerate_all():
        for row, count in zip(chosen, counts, strict=True):
            goal, started = (count, space.answers[row], most), time.perf_counter()
            spent = enumerate_hits(parts[count], space.values[row], *goal, rules, attempts_left)[1]
            work[row] = 1000 * (time.perf_counter() - started), spent >= attempts_left
        return trees

    def execute_some():
        return len(execute(formulas, owners, space.values, space.symbols.first_leaf))

    race.note("times brute force's speed", race(enumerate_all, execute_some, rounds=1).ratio)
    times, cut_off = np.array(list(work.values())).T
    race.note("ms a problem", times.mean(), most=TARGETS[most] * (dataset == "math23k"))
    race.note(f"ms at worst, with up to {counts.max()} numbers", times.max())
    race.note("% cut off", 100 * cut_off.mean())
