"""DeductReasoner's moves, and that its scores are a distribution over trees."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mwpbaselines.backbones.exploring import TreeRequest, within_sizes
from mwpbaselines.backbones.heads.moves import Moves
from mwpbaselines.inputs import Symbols, Targets
from mwpbaselines.search.space import padded, unpadded

SYMBOLS = Symbols(tuple("+-*/^"), (1.0,), slots=3)
TREES = st.recursive(
    st.integers(6, 9).map(lambda leaf: (leaf,)),
    lambda trees: st.builds(lambda op, a, b: (op, *a, *b), st.integers(1, 5), trees, trees),
    max_leaves=10,
)


def value(tree):
    return SYMBOLS.decode(tree).evaluate((1.25, 0.75, 1.5))


def trees_of(operators, signs, leaves):
    if not operators:
        return [(leaf,) for leaf in leaves]
    return [
        (sign, *left, *right)
        for size in range(operators)
        for sign, left, right in product(
            signs, trees_of(size, signs, leaves), trees_of(operators - 1 - size, signs, leaves)
        )
    ]


@given(st.lists(TREES, min_size=1, max_size=4))
def test_trees_go_to_moves_and_back(trees):
    moves = Moves(SYMBOLS)
    targets = Targets.of(padded(trees), np.arange(len(trees)), SYMBOLS, "cpu")
    for tree, written in zip(trees, moves.serialise(targets).symbols.tolist(), strict=True):
        back = tuple(symbol for symbol, _, _ in moves.read(written))
        assert sorted(back) == sorted(tree) and value(back) == value(tree)
        assert back == tree or {1, 3} & set(tree)


@pytest.fixture
def no_numbers(build):
    """A model, and the problem whose only leaves are the two constants."""
    case = build("deduct")
    model = case.model.eval().requires_grad_(False)
    return model, model(case.take([4])[0])


def distinct_trees(model, operators):
    symbols = model.symbols
    signs, leaves = range(1, symbols.first_leaf), range(symbols.first_leaf, symbols.first_slot)
    return np.unique(model.head.respelled(padded(trees_of(operators, signs, leaves))), axis=0)


def forced(model, memory, trees):
    targets = Targets.of(trees, np.zeros(len(trees), int), model.symbols, "cpu")
    return model.force(memory, targets, model.head)


@pytest.mark.parametrize("operators", [0, 1, 2, 3])
def test_the_trees_of_a_size_have_all_the_probability_when_it_is_forced(no_numbers, operators):
    model, memory = no_numbers
    trees = distinct_trees(model, operators)
    allowed = torch.from_numpy(within_sizes(trees, model.symbols, model.symbols.first_slot))
    logp = forced(model, memory, trees).within(allowed).chosen.sum(1)
    assert float(logp.logsumexp(0)) == pytest.approx(0, abs=1e-9)


def test_exploring_samples_that_distribution(no_numbers):
    model, memory = no_numbers
    trees, draws = distinct_trees(model, 1), 4000
    allowed = torch.from_numpy(within_sizes(trees, model.symbols, model.symbols.first_slot))
    expected = forced(model, memory, trees).within(allowed).chosen.sum(1).exp().numpy()
    sizes = np.r_[1, 7, np.full(draws, 3)]
    request = TreeRequest(model.symbols, np.zeros(len(sizes), int), sizes, np.random.default_rng(0))
    found = model.head.explore_trees(memory, request)
    assert [len(unpadded(tree)) for tree in found.trees] == list(sizes)
    shares = (found.trees[2:, None, :3] == trees).all(-1).mean(0)
    np.testing.assert_allclose(shares, expected, atol=0.02)
    for position in range(3):  # what LBF's fix reads: each symbol's probability
        marginal = np.bincount(trees[:, position], expected, found.logp.shape[2])
        np.testing.assert_allclose(np.exp(found.logp[2, position]), marginal, atol=1e-9)


def test_it_may_do_without_its_recurrent_layers(build):
    case = build("deduct", settings={"backbone.recurrent": False})
    (batch, targets), (one, its) = case.take(), case.take([2])
    together = case.model.score(case.model(batch), targets)
    assert_close(case.model.score(case.model(one), its)[0], together[2, :1])
