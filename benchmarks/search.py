"""The compiled search on one core, on Math23K, beside its plain twins and the authors' code."""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from workloads import set_up

from mwpbaselines.batch import Array
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.formulas import SYMBOL, execute
from mwpbaselines.search.graph import GraphRules, Graphs
from mwpbaselines.search.space import Space
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.settings import WsflSettings
from mwpbaselines.search.wsfl.store import Store
from mwpbaselines.search.wsfl.wave import search_wave, starting_formulas
from mwpbaselines.targets import Targets
from mwpbench import Example
from mwpbench.runs.provenance import provenance

# Rates of evan-ak/wsfl and evelinehong/LBF on one thread of an AMD Zen 3, and our targets.
EVALUATED, FIXED, SCORED = (44_000, 10_000_000), (32, 3200), (313, 1565)
SHAPES = np.array([[c == "o" for c in shape] for shape in ("oooxxxx", "ooxxoxx", "oxoxoxx")])
ITERATIONS = 40

sys.path.append(str(Path(__file__).parents[1] / "tests" / "search"))
plain = import_module("plain_search")


def rate(work: Callable[[], int]) -> float:
    """The best of three, after a first call that compiles."""
    rates = []
    for _ in range(4):
        started = time.perf_counter()
        rates.append(work() / (time.perf_counter() - started))
    return max(rates[1:])


def random_trees(space: Space, problems: Array, dice: np.random.Generator) -> Array:
    """Of three operators, over each problem's own leaves."""
    first_leaf, is_operator = space.symbols.first_leaf, dice.choice(SHAPES, len(problems))
    operators = dice.integers(1, first_leaf, is_operator.shape)
    leaves = dice.integers(first_leaf, space.last_symbols[problems, None], is_operator.shape)
    return np.where(is_operator, operators, leaves).astype(SYMBOL)


def evaluating(space: Space, dice: np.random.Generator) -> tuple[float, float]:
    problems, first_leaf = np.repeat(space.searchable, 100), space.symbols.first_leaf
    trees = random_trees(space, problems, dice)
    nested = [plain.nested(row, first_leaf) for row in trees[:20_000].tolist()]
    values = space.values[problems[: len(nested)]].tolist()
    return (
        rate(lambda: len(execute(trees, problems, space.values, first_leaf))),
        rate(lambda: len([*map(plain.value, nested, values)])),
    )


def fixing(space: Space, dice: np.random.Generator) -> tuple[float, float]:
    """Up to 50 rounds each, under random probabilities. Few trees can be fixed sooner."""
    problems, rules = space.searchable[:5000], FixRules(space.symbols.first_leaf, 1e-5, 50)
    trees, symbols = random_trees(space, problems, dice), np.arange(space.values.shape[1])
    logp = np.log(dice.dirichlet(np.ones(len(symbols)), trees.shape))
    real = (symbols > 0) & (symbols < space.last_symbols[problems, None, None])
    logp = np.where(real, logp, -np.inf)

    def compiled() -> int:
        given = logp, problems, space.values, space.answers, rules, 10**12, 0
        return len(fix_trees(trees.copy(), *given)[0])

    def twin() -> int:
        for row, problem in enumerate(problems[:50]):
            fixer = plain.Fixer(space.values[problem].tolist(), space.answers[problem], rules, 0)
            fixer.fix(tuple(trees[row].tolist()), logp[row])
        return 50

    return rate(compiled), rate(twin)


def main() -> None:
    context, problems = set_up({"dataset": "math23k", "preset": "paper", "method": "wsfl"})
    examples = [Example(problem.question, problem.answer) for problem in problems]
    space, dice = Space(examples, context.settings), np.random.default_rng(0)
    settings, store = WsflSettings.of(context.settings), Store(examples, space)
    reader, table = new_policy([e.question for e in examples], space.symbols, context)
    policy, chosen = reader.model.eval(), dice.choice(len(store), settings.searches, replace=False)
    templates = store.templates(chosen)
    rules = GraphRules(space.symbols.first_leaf, 1e-3, ITERATIONS, True, 1.0, True, eager=False)
    waves: list[Graphs] = []

    def searching() -> int:
        """A whole wave, with the encoder's work and the graphs'."""
        memory = policy(table.batch(store.firsts[chosen], policy.device))
        starts = starting_formulas(policy, memory, templates, None)
        limits = {"nodes": settings.nodes, "allowance": 10**12}
        waves.append(search_wave(policy, memory, templates, starts, rules, len, **limits))
        return int(waves[-1].sizes.sum())

    def scoring_whole_formulas() -> int:
        memory = policy(table.batch(store.firsts[chosen], policy.device))
        nodes = dice.integers(waves[-1].sizes[:, None], size=(len(chosen), 32)).ravel()
        rows = np.repeat(np.arange(len(chosen)), 32)
        targets = Targets.of(waves[-1].formulas[rows, nodes], rows, space.symbols, policy.device)
        return len(policy.score(memory, targets))

    with torch.no_grad():
        measured = {
            "formulas evaluated": (*evaluating(space, dice), *EVALUATED),
            "trees put through LBF's fix": (*fixing(space, dice), *FIXED),
            "candidates scored in WSFL": (rate(searching), rate(scoring_whole_formulas), *SCORED),
        }
    print(f"{provenance()['cpu']}, one thread")
    for name, (ours, twin, reference, target) in measured.items():
        print(
            f"{name:28}{ours:12,.0f}/s (target: {target:,}), {ours / twin:.1f} times the plain "
            f"way's and {ours / reference:.0f} times the reference's"
        )


if __name__ == "__main__":
    main()
