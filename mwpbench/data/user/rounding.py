"""Telling which of a user's answers are rounded, as 6.67 is for 20 / 3, and which are exact."""

import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from mwpbench.expr.answers import same_answer
from mwpbench.problem import Problem

_ASKS_TO_ROUND = re.compile(
    r"\b(?:round(?:ed|ing)? (?:\w+ ){0,3}to|nearest|decimal places?|significant (?:digits|figures))"
    r"|保留|精确到|四舍五入",
    re.IGNORECASE,
)
_MOST_NUMBERS = 12  # of a text, that formulas are tried with
_CONSTANTS = (1.0, 2.0, 100.0)


def rounding_of(problem: Problem) -> float:
    """How far the true answer may be from the written one: half its last decimal place, or 0.

    It is 0 for an exact answer. A whole number is taken to be exact.
    """
    answer = problem.answer
    if answer is None:
        return 0.0
    written = Decimal(f"{answer:.12g}")
    places = -int(written.as_tuple().exponent)
    half = 0.5 / 10**places if 0 < places < 300 else 0.0
    if same_answer(answer + half, answer):  # the usual tolerance covers it
        return 0.0
    return half if _is_rounded(problem, answer, half) else 0.0


def _is_rounded(problem: Problem, answer: float, half: float) -> bool:
    """Decide by the problem's equation; without one, by its words and by short formulas."""
    numbers = problem.question.numbers
    if problem.equation:
        value = problem.equation.evaluate(numbers)
        if same_answer(value, answer, half):
            return not same_answer(value, answer)
    if _ASKS_TO_ROUND.search(problem.question.text):
        return True
    one_step, two_steps = _short_formulas(numbers[:_MOST_NUMBERS])
    if np.isclose(np.concatenate([numbers, one_step, two_steps]), answer, 1e-9, 0).any():
        return False
    if (abs(one_step - answer) <= half).any():
        return True
    return not _is_simplest_fraction(answer, half)


def _short_formulas(numbers: Sequence[float]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The values of all formulas of one step on a text's numbers, and of two steps.

    A formula of two steps may also use a usual constant.
    """
    pairs = np.array(list(itertools.combinations(numbers, 2))).reshape(-1, 2)
    one_step = _operations(pairs[:, 0], pairs[:, 1])
    leaves = np.array([*numbers, *_CONSTANTS])
    return one_step, _operations(np.concatenate([one_step, numbers])[:, None], leaves)


def _operations(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.concatenate([a + b, a - b, b - a, a * b, a / b, b / a], axis=None)


def _is_simplest_fraction(answer: float, half: float) -> bool:
    """Whether no fraction with a smaller denominator rounds to it: so for 0.25, but not 6.67."""
    written = Fraction(f"{answer:.12g}")
    simpler = written.limit_denominator(written.denominator - 1)
    return abs(simpler - written) > half
