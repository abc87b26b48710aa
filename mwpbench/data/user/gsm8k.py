"""GSM8K's worked solutions mark their steps as `<<9*2=18>>`. Joined up, they make an equation."""

import re
from dataclasses import replace

from mwpbench.data.readers.common import gold_equation
from mwpbench.expr.answers import same_answer
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError, Symbol
from mwpbench.problem import Problem


def with_equation(problem: Problem, solution: str) -> Problem:
    steps = re.findall(r"<<([^<>=]*)=[^<>]*>>", solution)
    tree, flaw = gold_equation("\n".join(steps) or None, problem.question, _joined)
    if tree and not same_answer(tree.evaluate(problem.question.numbers), problem.answer):
        tree, flaw = None, "its marked steps do not lead to its answer"
    return replace(problem, equation=tree, flaw=flaw)


def _joined(steps: str) -> Expr:
    """A literal that equals an earlier step's result stands for that step, once."""
    unused: dict[float, Expr] = {}
    for step in map(parse, steps.split("\n")):
        symbols: list[Symbol] = []
        for symbol in step.prefix:
            earlier = unused.pop(round(symbol, 6), None) if isinstance(symbol, float) else None
            symbols += earlier.prefix if earlier else [symbol]
        tree = Expr(tuple(symbols))
        if (value := tree.evaluate()) is None:
            raise ExpressionError("a step has no value")
        unused[round(value, 6)] = tree
    return tree
