"""The searches of WSFL and LBF, beside their reference implementations."""

import numpy as np
import pytest
import reference_search as reference
import torch
from workloads import set_up

from mwpbaselines.inputs import SYMBOL, Targets
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.formulas import execute
from mwpbaselines.search.graph import GraphRules
from mwpbaselines.search.space import SearchSpace
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.store import TemplateStore
from mwpbaselines.search.wsfl.wave import search_wave, starting_formulas
from mwpbaselines.settings.answers import WsflSettings
from mwpbench import Example
from mwpbench.config.cell import Cell

SHAPES = np.array([[c == "o" for c in shape] for shape in ("oooxxxx", "ooxxoxx", "oxoxoxx")])
SIZES = pytest.mark.parametrize(
    ("dataset", "times"),
    [pytest.param("toy", 1, marks=pytest.mark.quick), ("math23k", 1), ("math23k", 10)],
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def searched(dataset):
    context, problems = set_up({"dataset": dataset, "preset": "paper", "method": "wsfl"})
    examples = [Example(problem.question, problem.answer) for problem in problems]
    return context, examples, SearchSpace(examples, context.settings)


def random_trees(space, problems, rng):
    """Draw a tree of three operators for each problem, over that problem's leaves."""
    first_leaf, is_operator = space.symbols.first_leaf, rng.choice(SHAPES, len(problems))
    operators = rng.integers(1, first_leaf, is_operator.shape)
    leaves = rng.integers(first_leaf, space.last_symbols[problems, None], is_operator.shape)
    return np.where(is_operator, operators, leaves).astype(SYMBOL)


@SIZES
def test_evaluating(race, rng, dataset, times):
    space = searched(dataset)[2]
    problems = np.sort(rng.choice(space.searchable, 10**6 * times))
    trees, first = random_trees(space, problems, rng), space.symbols.first_leaf
    nested = [reference.nested(row, first) for row in trees[:20_000].tolist()]
    values = space.values[problems[: len(nested)]].tolist()
    result = race(
        lambda: len(execute(trees, problems, space.values, first)),
        lambda: len([*map(reference.value, nested, values)]),
    )
    race.note("formulas/s", result.rate, least=10**7)
    assert race.note("times the reference's speed", result.ratio) > 25


@SIZES
def test_fixing(race, rng, dataset, times):
    """Up to 50 rounds each, under random probabilities. Few trees can be fixed sooner."""
    space = searched(dataset)[2]
    problems = np.resize(space.searchable, 2000 * times)
    trees = random_trees(space, problems, rng)
    rules, symbols = FixRules(space.symbols.first_leaf, 1e-5, 50), np.arange(space.values.shape[1])
    logp = np.log(rng.dirichlet(np.ones(len(symbols)), trees.shape))
    real = (symbols > 0) & (symbols < space.last_symbols[problems, None, None])
    logp = np.where(real, logp, -np.inf)

    def compiled():
        given = logp, problems, space.values, space.answers, space.roundings, rules, 10**12, 0
        return len(fix_trees(trees.copy(), *given)[0])

    def uncompiled():
        for row, problem in enumerate(problems[:30]):
            fixer = reference.Fixer(
                space.values[problem].tolist(), space.answers[problem], rules, 0
            )
            fixer.fix(tuple(trees[row].tolist()), logp[row])
        return 30

    result = race(compiled, uncompiled, rounds=3)
    race.note("trees/s", result.rate, least=3200)
    assert race.note("times the reference's speed", result.ratio) > 60


@torch.no_grad()
def test_scoring_in_wsfl(race, rng):
    """A whole wave, with the encoder's work and the graphs', beside scoring whole formulas."""
    context, examples, space = searched("math23k")
    settings = WsflSettings.of(Cell.named("math23k", "wsfl-paper", "gts", "wsfl").defaults)
    store = TemplateStore(examples, space)
    predictor, table = new_policy([e.question for e in examples], space.symbols, context)
    policy, chosen = (
        predictor.model.eval(),
        rng.choice(len(store.members), settings.searches, replace=False),
    )
    templates, batch = store.templates(chosen), table.batch(store.firsts[chosen], policy.device)
    rules = GraphRules(space.symbols.first_leaf, 1e-3, 40, True, 1.0, True, eager=False)

    def wave():
        memory, limits = policy(batch), (rules, settings.nodes, 10**12)
        starts = starting_formulas(policy, memory, templates, None)
        return [*search_wave(policy.heads[0], memory, templates, starts, *limits)][-1]

    graphs = wave()

    def whole_formulas():
        nodes = rng.integers(graphs.sizes[:, None], size=(len(chosen), 32)).ravel()
        rows = np.repeat(np.arange(len(chosen)), 32)
        targets = Targets.of(graphs.formulas[rows, nodes], rows, space.symbols, policy.device)
        return len(policy.score(policy(batch), targets))

    result = race(lambda: wave().sizes.sum(), whole_formulas, rounds=1, warm=False)
    race.note("candidates/s", result.rate, least=1565)
    race.note("times the speed on whole formulas", result.ratio)
