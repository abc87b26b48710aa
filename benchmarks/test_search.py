"""The searches of WSFL and LBF, beside their plain twins."""

import numpy as np
import plain_search as plain
import pytest
import torch
from workloads import set_up

from mwpbaselines.inputs import SYMBOL, Targets
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.formulas import execute
from mwpbaselines.search.graph import GraphRules
from mwpbaselines.search.space import Space
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.settings import WsflSettings
from mwpbaselines.search.wsfl.store import Store
from mwpbaselines.search.wsfl.wave import search_wave, starting_formulas
from mwpbench import Example

SHAPES = np.array([[c == "o" for c in shape] for shape in ("oooxxxx", "ooxxoxx", "oxoxoxx")])
SIZES = pytest.mark.parametrize(
    ("dataset", "times"),
    [pytest.param("toy", 1, marks=pytest.mark.quick), ("math23k", 1), ("math23k", 10)],
)


@pytest.fixture
def dice():
    return np.random.default_rng(0)


def searched(dataset):
    context, problems = set_up({"dataset": dataset, "preset": "paper", "method": "wsfl"})
    examples = [Example(problem.question, problem.answer) for problem in problems]
    return context, examples, Space(examples, context.settings)


def random_trees(space, problems, dice):
    """Of three operators, over each problem's own leaves."""
    first_leaf, is_operator = space.symbols.first_leaf, dice.choice(SHAPES, len(problems))
    operators = dice.integers(1, first_leaf, is_operator.shape)
    leaves = dice.integers(first_leaf, space.last_symbols[problems, None], is_operator.shape)
    return np.where(is_operator, operators, leaves).astype(SYMBOL)


@SIZES
def test_evaluating(race, dice, dataset, times):
    space = searched(dataset)[2]
    problems = np.sort(dice.choice(space.searchable, 10**6 * times))
    trees, first = random_trees(space, problems, dice), space.symbols.first_leaf
    nested = [plain.nested(row, first) for row in trees[:20_000].tolist()]
    values = space.values[problems[: len(nested)]].tolist()
    result = race(
        lambda: len(execute(trees, problems, space.values, first)),
        lambda: len([*map(plain.value, nested, values)]),
    )
    race.note("formulas/s", result.rate, least=10**7)
    assert race.note("times the twin's speed", result.ratio) > 25


@SIZES
def test_fixing(race, dice, dataset, times):
    """Up to 50 rounds each, under random probabilities. Few trees can be fixed sooner."""
    space = searched(dataset)[2]
    problems = np.resize(space.searchable, 2000 * times)
    trees = random_trees(space, problems, dice)
    rules, symbols = FixRules(space.symbols.first_leaf, 1e-5, 50), np.arange(space.values.shape[1])
    logp = np.log(dice.dirichlet(np.ones(len(symbols)), trees.shape))
    real = (symbols > 0) & (symbols < space.last_symbols[problems, None, None])
    logp = np.where(real, logp, -np.inf)

    def compiled():
        given = logp, problems, space.values, space.answers, rules, 10**12, 0
        return len(fix_trees(trees.copy(), *given)[0])

    def twin():
        for row, problem in enumerate(problems[:30]):
            fixer = plain.Fixer(space.values[problem].tolist(), space.answers[problem], rules, 0)
            fixer.fix(tuple(trees[row].tolist()), logp[row])
        return 30

    result = race(compiled, twin, rounds=3)
    race.note("trees/s", result.rate, least=3200)
    assert race.note("times the twin's speed", result.ratio) > 60


@torch.no_grad()
def test_scoring_in_wsfl(race, dice):
    """A whole wave, with the encoder's work and the graphs', beside scoring whole formulas."""
    context, examples, space = searched("math23k")
    settings, store = WsflSettings.of(context.settings), Store(examples, space)
    reader, table = new_policy([e.question for e in examples], space.symbols, context)
    policy, chosen = reader.model.eval(), dice.choice(len(store), settings.searches, replace=False)
    templates, batch = store.templates(chosen), table.batch(store.firsts[chosen], policy.device)
    rules = GraphRules(space.symbols.first_leaf, 1e-3, 40, True, 1.0, True, eager=False)

    def wave():
        memory, limits = policy(batch), {"nodes": settings.nodes, "allowance": 10**12}
        starts = starting_formulas(policy, memory, templates, None)
        return search_wave(policy, memory, templates, starts, rules, len, **limits)

    graphs = wave()

    def whole_formulas():
        nodes = dice.integers(graphs.sizes[:, None], size=(len(chosen), 32)).ravel()
        rows = np.repeat(np.arange(len(chosen)), 32)
        targets = Targets.of(graphs.formulas[rows, nodes], rows, space.symbols, policy.device)
        return len(policy.score(policy(batch), targets))

    result = race(lambda: wave().sizes.sum(), whole_formulas, rounds=1, warm=False)
    race.note("candidates/s", result.rate, least=1565)
    race.note("times the speed on whole formulas", result.ratio)
