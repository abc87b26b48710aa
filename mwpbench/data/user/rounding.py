"""Telling which of a user's answers are rounded, as 6.67 is for 20 / 3, and which are exact."""

import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from mwpbench.data.implied import implied_numbers
from mwpbench.expr.answers import same_answer
from mwpbench.problem import Problem

_ASKS_TO_ROUND = re.compile(
    r"\b(?:round(?:ed|ing)? (?:\w+ ){0,3}to|to the nearest|decimal places?"
    r"|significant (?:digits|figures))|保留|精确到|四舍五入",
    re.IGNORECASE,
)
# The decimal places that a text asks for. They may be more than an answer of 2.50 keeps.
_PLACES_ASKED = {
    2: re.compile(
        r"nearest (?:cent|penny|hundredth)|(?:two|2) decimal|[两2二]位小数", re.IGNORECASE
    ),
    3: re.compile(r"nearest thousandth|(?:three|3) decimal|[三3]位小数", re.IGNORECASE),
}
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
    if not 0 < places < 300:
        return 0.0
    asked = (count for count, words in _PLACES_ASKED.items() if words.search(problem.question.text))
    places = max([places, *asked])
    half = 0.5 / 10**places
    if same_answer(answer + half, answer):  # the usual tolerance covers it
        return 0.0
    return half if _is_rounded(problem, answer, places) else 0.0


def _is_rounded(problem: Problem, answer: float, places: int) -> bool:
    """Decide by the problem's equation; without one, by short formulas and by its words."""
    question = problem.question
    half = 0.5 / 10**places
    if problem.equation:
        value = problem.equation.evaluate(question.numbers)
        if same_answer(value, answer, half):
            return not same_answer(value, answer)
    numbers = question.numbers[:_MOST_NUMBERS]
    one_step, two_steps = _short_formulas(numbers, implied_numbers(question))
    if np.isclose(np.concatenate([numbers, one_step, two_steps]), answer, 1e-9, 0).any():
        return False
    if _ASKS_TO_ROUND.search(question.text) or (abs(one_step - answer) <= half).any():
        return True
    # Most numbers with one decimal are near a simpler fraction, so that says nothing of them.
    return places > 1 and not _is_simplest_fraction(answer, half)


def _short_formulas(
    numbers: Sequence[float], implied: set[float]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The values of all formulas of one step on a text's numbers, and of two steps.

    A formula of two steps may also use a usual constant, or one that the words imply.
    """
    pairs = np.array(list(itertools.combinations(numbers, 2))).reshape(-1, 2)
    one_step = _operations(pairs[:, 0], pairs[:, 1])
    leaves = np.array([*numbers, *_CONSTANTS, *implied])
    return one_step, _operations(np.concatenate([one_step, numbers])[:, None], leaves)


def _operations(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.concatenate([a + b, a - b, b - a, a * b, a / b, b / a], axis=None)


def _is_simplest_fraction(answer: float, half: float) -> bool:
    """Whether no fraction with a smaller denominator rounds to it: so for 0.25, but not 6.67."""
    written = Fraction(f"{answer:.12g}")
    simpler = written.limit_denominator(written.denominator - 1)
    return abs(simpler - written) > half
