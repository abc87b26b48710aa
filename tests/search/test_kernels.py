"""Each compiled kernel against its reference implementation."""

import math
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import reference_search as reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mwpbaselines import search
from mwpbaselines.inputs import Symbols
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.formulas import execute
from mwpbaselines.search.graph import (
    GraphRules,
    Templates,
    admit,
    best_node,
    new_graphs,
    propose,
    prune,
)
from mwpbaselines.search.space import padded, unpadded

FIRST_LEAF, LAST = 6, 10
TREES = reference.trees(FIRST_LEAF, LAST)
VALUES = st.lists(reference.NUMBERS, min_size=4, max_size=4).map(
    lambda x: [math.nan] * FIRST_LEAF + x
)
ORDINARY = st.permutations([2.0, 3.0, 7.0, 1.5]).map(lambda x: [math.nan] * FIRST_LEAF + x)
SEEDS = st.integers(0, 2**32 - 1)
PLENTY = 10**9


@given(st.lists(reference.trees(FIRST_LEAF, LAST + 1, 8), min_size=1, max_size=5), VALUES)
def test_executing_equals_the_reference_and_the_harness(trees, values):
    rows, table = (
        padded([*map(reference.flat, trees)]),
        np.array([[*values, math.nan]], dtype=float),
    )
    found = execute(rows, np.zeros(len(trees), np.int64), table, FIRST_LEAF)
    symbols = Symbols(tuple("+-*/^"), (), 5)
    for tree, result in zip(trees, found, strict=True):
        value = None if math.isnan(result) else result
        assert value == pytest.approx(reference.value(tree, table[0]))
        assert value == pytest.approx(
            symbols.decode(reference.flat(tree)).evaluate(values[FIRST_LEAF:])
        )


def fixed(trees, values, answer, rounds, seed, attempts_left=PLENTY):
    """Run the kernel on one problem's trees; return its fix, attempts, log-probabilities, rules."""
    rows, rules = padded([*map(reference.flat, trees)]), FixRules(FIRST_LEAF, 1e-5, rounds)
    logp = np.log(np.random.default_rng(seed).dirichlet(np.ones(LAST), rows.shape))
    problem = np.zeros(len(trees), np.int64), np.array([values], float), np.array([answer], float)
    at, spent = fix_trees(rows, logp, *problem, np.zeros(1), rules, attempts_left, seed)
    fixes = [unpadded(row) for row in rows[at > 0]]
    assert len(fixes) <= 1 and at.max() in (0, spent)
    return fixes[0] if fixes else None, spent, logp, rules


@settings(max_examples=400)
@given(st.lists(TREES, min_size=1, max_size=3), VALUES | ORDINARY, TREES, st.integers(1, 12), SEEDS)
def test_fixing_equals_the_reference(trees, values, wanted, rounds, seed):
    answer = reference.value(wanted, values)
    assume(answer is not None)
    found, spent, logp, rules = fixed(trees, values, answer, rounds, seed)
    fixer = reference.Fixer(values, answer, rules, seed)
    fixes = (fixer.fix(reference.flat(tree), row) for tree, row in zip(trees, logp, strict=True))
    assert (found, spent) == (next(filter(None, fixes), None), fixer.attempts)


@settings(max_examples=400)
@given(reference.trees(FIRST_LEAF, LAST, 4), ORDINARY, st.data(), SEEDS)
def test_one_step_finds_a_fix_whenever_brute_force_does(tree, values, data, seed):
    symbols = reference.flat(tree)
    assume(5 not in symbols)  # a power has several inverses
    changed = [
        (*symbols[:at], other, *symbols[at + 1 :])
        for at, symbol in enumerate(symbols)
        for other in (range(FIRST_LEAF, LAST) if symbol >= FIRST_LEAF else range(1, 5))
    ]
    wanted = data.draw(st.sampled_from(changed))
    parts = []
    list(
        reference.rewritten(
            reference.nested(wanted, FIRST_LEAF), lambda part: parts.append(part) or ()
        )
    )
    assume(all(reference.value(part, values, guarded=True) for part in parts))  # nor has 0 any
    answer = reference.value(parts[0], values)
    found = fixed([tree], values, answer, 1, seed)[0]
    assert sum(a != b for a, b in zip(found, symbols, strict=True)) <= 1
    assert reference.value(reference.nested(found, FIRST_LEAF), values) == pytest.approx(
        answer, abs=1e-5
    )


def test_of_several_fixes_the_likeliest_is_taken_and_padding_is_none():
    values = [math.nan] * FIRST_LEAF + [1, 2, 4, 9]
    for seed in range(20):  # 2 - 2 becomes 4 as 2 + 2, 2 * 2 or 2 ^ 2
        found, _, logp, _ = fixed([(2, 7, 7)], values, 4, 1, seed)
        assert found == (max(1, 3, 5, key=lambda symbol: logp[0, 0, symbol]), 7, 7)
    assert fixed([(4, 9, 6)], values, 9, 1, 0)[0] == (3, 9, 6)  # not 9 / 1


@given(TREES, ORDINARY, st.integers(0, 30), SEEDS)
def test_fixing_stops_at_its_budget(tree, values, attempts_left, seed):
    free = fixed([tree, tree], values, math.e, 50, seed)[1]
    assert fixed([tree, tree], values, math.e, 50, seed, attempts_left)[1] == min(
        attempts_left, free
    )


def probability(formula):
    """Stand in for the policy, with an arbitrary but fixed probability for each formula."""
    return zlib.crc32(bytes(formula)) / 2**32


@st.composite
def templates(draw):
    """Draw a template: starting formulas, problems, one past the last symbol, and top size."""
    last, longest = draw(st.integers(FIRST_LEAF + 1, LAST)), draw(st.sampled_from([3, 5, 7]))
    trees = reference.trees(FIRST_LEAF, last, 4).filter(
        lambda tree: len(reference.flat(tree)) <= longest
    )
    wanted = draw(st.lists(trees, min_size=1, max_size=2))
    problems = [
        (values, reference.value(draw(st.sampled_from(wanted)), values) or math.e)
        for values in draw(st.lists(ORDINARY, min_size=1, max_size=3))
    ]
    return [FIRST_LEAF, *draw(st.lists(trees, max_size=2))], problems, last, longest


RULES = st.builds(
    GraphRules,
    st.just(FIRST_LEAF),
    st.just(1e-3),
    st.integers(1, 8),
    st.booleans(),
    st.sampled_from([0.5, 2.0]),
    st.booleans(),
    st.booleans(),
)


def searched(wave, rules, nodes, attempts_left=PLENTY, after_round=id):
    """Run the kernels' graph searches over a wave of templates to their end."""
    starts, problems, lasts, longest = zip(*wave, strict=True)
    rows = np.array([padded([*map(reference.flat, trees), (), ()][:3], 7) for trees in starts])
    values, answers = zip(*(problem for members in problems for problem in members), strict=True)
    bounds = np.cumsum([0, *map(len, problems)])
    wanted = Templates(
        *map(np.array, (values, answers, np.zeros(len(answers)), bounds, lasts, longest))
    )
    graphs = new_graphs(len(wave), nodes, 7)
    while (graphs.ended_at < 0).any():
        new = propose(graphs, wanted, rules, rows, attempts_left)
        graphs.probability[new] = [probability(unpadded(row)) for row in graphs.formulas[new]]
        admit(graphs, rules)
        after_round(graphs)
    return graphs


@given(st.lists(templates(), min_size=1, max_size=3), RULES, st.sampled_from([3, 40, 3000]))
def test_graph_searches_equal_the_reference_whatever_runs_beside_them(wave, rules, nodes):
    graphs = searched(wave, rules, nodes)
    expected = [reference.graph_search(*template, rules, nodes, probability) for template in wave]
    for row, (formulas, _, best) in enumerate(expected):
        assert [*map(unpadded, graphs.formulas[row, : graphs.sizes[row]])] == formulas
        node = best_node(graphs, row)
        assert (None if node is None else unpadded(graphs.formulas[row, node])) == best
    assert (
        graphs.attempts[0] == sum(attempts for _, attempts, _ in expected) == graphs.ended_at.max()
    )


@given(st.lists(templates(), min_size=1, max_size=3), RULES, st.integers(0, 200))
def test_graph_searches_stop_at_their_budget(wave, rules, attempts_left):
    free = searched(wave, rules, 3000).attempts[0]
    assert searched(wave, rules, 3000, attempts_left).attempts[0] == min(attempts_left, free)


@given(templates(), RULES)
def test_pruning_keeps_the_explored_and_the_most_promising_nodes(template, rules):
    def nodes(graphs):
        size = graphs.sizes[0]
        rows = map(unpadded, graphs.formulas[0, :size])
        columns = graphs.expectation, graphs.accuracy, graphs.probability, graphs.maxima[..., 3]
        found = dict(zip(rows, np.stack(columns, -1)[0, :size].tolist(), strict=True))
        assert len(found) == size, "a formula was added twice"
        return found

    def check(graphs):
        before = nodes(graphs)
        prune(graphs, 0)
        after = nodes(graphs)
        np.testing.assert_equal(after, {key: before[key] for key in after})
        needed = {key for key, (e, hits, *_) in before.items() if e == -math.inf or hits > 0}
        assert needed <= after.keys() and len(after) == max(len(needed), min(len(before), 20))
        least = min((after[key][0] for key in after.keys() - needed), default=math.inf)
        assert all(before[key][0] <= least for key in before.keys() - after.keys())

    searched([template], rules, 40, after_round=check)


USE_A_KERNEL = """
import numpy as np
from numba.core import event
from mwpbaselines.search.formulas import execute
with event.install_recorder("numba:compile") as compiles:
    value = execute(np.array([[1, 5, 5]], np.int16), np.array([0]), np.full((1, 6), 4.0), 5)
print(value[0], bool(compiles.buffer))
"""


def test_kernels_are_compiled_once_and_never_beside_the_source(tmp_path):
    source, cache = tmp_path / "site" / "mwpbaselines", tmp_path / "cache"
    shutil.copytree(Path(search.__file__).parents[1], source, ignore=lambda *_: ["__pycache__"])
    light = "from typing import Any\nArray, END = Any, 0\n"  # these processes need no torch
    (source / "inputs" / "__init__.py").write_text(light)

    def jobs(count, folder=cache):
        environment = os.environ | {
            "NUMBA_CACHE_DIR": str(folder),
            "PYTHONPATH": str(source.parent),
        }
        command = [sys.executable, "-B", "-c", USE_A_KERNEL]
        started = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            for _ in range(count)
        ]
        return sorted(job.communicate()[0].strip() for job in started)

    assert jobs(3) == ["8.0 False", "8.0 False", "8.0 True"]
    (index,) = cache.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert jobs(2) == ["8.0 False", "8.0 True"]
    assert jobs(1, index / "nothing can be written here") == ["8.0 True"]
    with (source / "search" / "fixing.py").open("a") as file:
        file.write("# A change in one file may be compiled into another's kernel.\n")
    assert jobs(1) == ["8.0 True"]
    assert not list(source.rglob("__pycache__"))
