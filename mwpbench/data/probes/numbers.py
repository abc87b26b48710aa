"""The probe that gives a problem other numbers, and so another answer."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from mwpbench.data.implied import implied_numbers
from mwpbench.data.probes.tokens import Text
from mwpbench.data.rng import StableRandom
from mwpbench.expr.tree import Expr, Leaf, Slot
from mwpbench.problem import Problem

_TRIES = 200
_MOST_NUMBERS = 8  # in a text: with more, hardly any change keeps all their relations
# A smaller number often counts things that the text lists, or stands in for a constant.
_SMALLEST_CHANGED = 5
# Before one of these words a number is a rate, a rank, a date, a time or a fact, and is not free.
_NOT_AN_AMOUNT = re.compile(
    r"(?i)%|percent|st|nd|rd|th|am|pm|[ap]\.m\.?|o'?clock|/|:|letters|legs|sides|wheels"
    r"|折|成|年级|班|月|月份|日|号|点|时|：|楼"
)


def new_numbers(text: Text, rng: StableRandom) -> Problem | None:
    """Change whole numbers that the gold equation uses, and compute the new answer from it.

    The problem stays sensible: its numbers keep their relations, and each step of the equation
    keeps its sign, its side of 1, and whether it is whole. Options are dropped.
    """
    problem = text.problem
    equation = problem.equation
    if not (equation and _is_certain(problem, equation)):
        return None
    old = problem.question.numbers
    used = {old[symbol.index] for symbol in equation.prefix if isinstance(symbol, Slot)}
    amounts = sorted(used - _fixed_values(text))
    limits = sorted(implied_numbers(problem.question))
    relations = _relations(old, limits)
    kinds = _kinds(equation, old)
    for _ in range(_TRIES if amounts else 0):
        changes = {value: _draw(value, rng) for value in amounts}
        new = [changes.get(value, value) for value in old]
        answer = equation.evaluate(new)
        if answer is None or problem.has_answer(answer) or abs(answer) > 1e12:
            continue
        if _kinds(equation, new) == kinds and _relations(new, limits) == relations:
            return _changed(text, changes, round(answer, 10))
    return None


def _is_certain(problem: Problem, equation: Expr) -> bool:
    """Whether the equation would give the answer for other numbers too.

    That it gives this answer is not enough. A constant that no word implies may have been worked
    out from the text's numbers, and so may a number of the text that the equation leaves out.
    """
    question = problem.question
    if len(question.numbers) > _MOST_NUMBERS or not problem.has_answer(problem.equation_value):
        return False
    constants = {symbol for symbol in equation.prefix if isinstance(symbol, float)}
    if not constants <= implied_numbers(question):
        return False
    used = {question.numbers[s.index] for s in equation.prefix if isinstance(s, Slot)}
    unused = set(question.numbers) - used
    if unused and constants:
        return False
    return unused.isdisjoint(_step_values(equation, question.numbers))


def _changed(text: Text, changes: dict[float, float], answer: float) -> Problem:
    tokens = []
    for token in text.tokens:
        if token.value is not None and changes.get(token.value, token.value) != token.value:
            value = changes[token.value]
            token = replace(token, word=f"{value:.0f}", value=value)
        tokens.append(token)
    changed = text.rewritten(tokens)
    question = replace(changed.question, options=())
    return replace(changed, question=question, answer=answer, correct=None, rounding=0.0)


def _fixed_values(text: Text) -> set[float]:
    """The numbers to leave alone: the small, the implied, and all that are not whole amounts."""
    words = ["", *(token.word for token in text.tokens), ""]
    return implied_numbers(text.problem.question) | {
        token.value
        for before, token, after in zip(words, text.tokens, words[2:], strict=False)
        if token.value is not None
        and (
            token.value < _SMALLEST_CHANGED
            or not re.fullmatch(r"[0-9,]+(?:\.0+)?", token.word)
            or _NOT_AN_AMOUNT.fullmatch(after)
            or before in ("/", ":", "：", "第")
        )
    }


def _draw(value: float, rng: StableRandom) -> float:
    """A whole number of about the same size. Multiples keep divisions exact."""
    nearby = max(2, round(value * (0.6 + 0.9 * rng.draw())))
    return float(rng.pick([nearby, nearby, nearby, value, 2 * value]))


def _relations(numbers: Sequence[float], limits: Sequence[float]) -> list[int]:
    """How each number compares with each other, and with the sum and the product of any two.

    And with each of the `limits` that words imply, so that 6 days a week do not become 9.
    """
    relations = [_sign(a - b) for a, b in itertools.combinations([*numbers, *limits], 2)]
    for a, b, c in itertools.permutations(numbers, 3):
        relations += [_sign(a + b - c), _sign(a * b - c)]
    return relations


def _sign(value: float) -> int:
    return (value > 1e-9) - (value < -1e-9)


def _kinds(equation: Expr, numbers: Sequence[float]) -> list[tuple[bool, ...]]:
    """For each step of the equation: whether it is negative, zero, under 1, and whole."""
    values = _step_values(equation, numbers)
    return [(value < 0, value == 0, value < 1, value.is_integer()) for value in values]


def _step_values(equation: Expr, numbers: Sequence[float]) -> list[float]:
    values: list[float] = []

    def leaf(symbol: Leaf) -> Expr:
        return Expr((symbol,))

    def step(operator: str, left: Expr, right: Expr) -> Expr:
        tree = Expr((operator, *left.prefix, *right.prefix))
        values.append(round(tree.evaluate(numbers) or 0.0, 9))
        return tree

    equation.fold(leaf, step)
    return values
