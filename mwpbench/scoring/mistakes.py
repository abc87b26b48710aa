"""Telling what kind of mistake a wrong prediction is, by comparing it with the gold equation."""

from mwpbench.expr.binding import bind
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError, leaf_value
from mwpbench.problem import Problem
from mwpbench.scoring.outcome import Outcome

RIGHT_BY_CHANCE = "right by a wrong equation"


def kind_of_mistake(problem: Problem, outcome: Outcome, *, writes_expressions: bool) -> str:
    """Name the first way in which a wrong prediction differs from the gold equation.

    Args:
        writes_expressions: Whether its solver gives expressions, as opposed to answers or text.
    """
    if outcome.answer is None:
        is_formula = outcome.expression or (writes_expressions and not outcome.response)
        return "no valid expression" if is_formula else "unreadable"
    if outcome.equivalent:
        return "flawed gold equation"
    try:
        predicted = bind(parse(outcome.expression or ""), problem.question.numerals)
    except ExpressionError:
        predicted = None
    if not (predicted and problem.equation):
        return "wrong answer"
    if len(predicted.prefix) != len(problem.equation.prefix):
        return "wrong length"
    (numbers, operators), gold = (_parts(tree, problem) for tree in (predicted, problem.equation))
    if numbers != gold[0]:
        return "wrong number"
    return "wrong operator" if operators != gold[1] else "operand order"


def is_right_by_chance(problem: Problem, outcome: Outcome) -> bool:
    """Whether an expression gives the answer without being equivalent to a sound gold equation."""
    is_other = outcome.correct and outcome.expression and not outcome.equivalent
    return bool(is_other) and problem.has_answer(problem.equation_value)


def _parts(tree: Expr, problem: Problem) -> tuple[list[float], list[str]]:
    """A tree's numbers and its operators, each sorted."""
    numbers = problem.question.numbers
    leaves = (leaf_value(s, numbers) for s in tree.prefix if not isinstance(s, str))
    return sorted(round(x, 9) for x in leaves), sorted(s for s in tree.prefix if isinstance(s, str))
