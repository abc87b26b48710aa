"""The probe that gives a problem other numbers, and so another answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mwpbench.data.probes.tokens import Text
from mwpbench.data.rng import StableRandom
from mwpbench.expr.answers import same_answer
from mwpbench.expr.tree import Expr, Leaf, Slot
from mwpbench.problem import Problem

_TRIES = 200
# After one of these words a number is a rate, a rank, a date or a time, and has its own range.
_NOT_AN_AMOUNT = re.compile(
    r"(?i)%|percent|st|nd|rd|th|am|pm|[ap]\.m\.?|o'?clock|/|:|折|成|年级|班|月|月份|日|号|点|时|：|楼"
)


def new_numbers(text: Text, rng: StableRandom) -> Problem | None:
    """Change whole numbers that the gold equation uses, and compute the new answer from it.

    The problem stays sensible: its numbers keep their order of size, and each step of the equation
    keeps its sign, its side of 1, and whether it is whole. Options are dropped.
    """
    problem, equation = text.problem, text.problem.equation
    old = problem.question.numbers
    if not (equation and same_answer(equation.evaluate(old), problem.answer)):
        return None
    used = {old[symbol.index] for symbol in equation.prefix if isinstance(symbol, Slot)}
    amounts = sorted(used - _fixed_values(text))
    for _ in range(_TRIES if amounts else 0):
        changes = {value: _draw(value, rng) for value in amounts}
        new = [changes.get(value, value) for value in old]
        answer = equation.evaluate(new)
        if answer is None or same_answer(answer, problem.answer) or abs(answer) > 1e12:
            continue
        if _ranks(new) == _ranks(old) and _kinds(equation, new) == _kinds(equation, old):
            tokens = [
                replace(token, word=f"{changes[token.value]:.0f}", value=changes[token.value])
                if token.value in changes
                else token
                for token in text.tokens
            ]
            changed = text.rewritten(tokens)
            question = replace(changed.question, options=())
            return replace(changed, question=question, answer=round(answer, 10), correct=None)
    return None


def _fixed_values(text: Text) -> set[float]:
    """The numbers to leave alone: 0, 1, any not written as a whole number, and non-amounts."""
    words = ["", *(token.word for token in text.tokens), ""]
    return {
        token.value
        for before, token, after in zip(words, text.tokens, words[2:], strict=False)
        if token.value is not None
        and (
            token.value < 2
            or not re.fullmatch(r"[0-9,]+(?:\.0+)?", token.word)
            or _NOT_AN_AMOUNT.fullmatch(after)
            or before in ("/", ":", "：", "第")
        )
    }


def _draw(value: float, rng: StableRandom) -> float:
    """A whole number of about the same size. Multiples keep divisions exact."""
    nearby = max(2, round(value * (0.6 + 0.9 * rng.draw())))
    return float(rng.pick([nearby, nearby, nearby, value, 2 * value]))


def _ranks(numbers: Sequence[float]) -> list[int]:
    return [sorted(set(numbers)).index(number) for number in numbers]


def _kinds(equation: Expr, numbers: Sequence[float]) -> list[tuple[bool, ...]]:
    """For each step of the equation: whether it is negative, zero, under 1, and whole."""
    kinds: list[tuple[bool, ...]] = []

    def note(tree: Expr) -> Expr:
        value = round(tree.evaluate(numbers) or 0, 9)
        kinds.append((value < 0, value == 0, value < 1, float(value).is_integer()))
        return tree

    def leaf(symbol: Leaf) -> Expr:
        return Expr((symbol,))

    equation.fold(leaf, lambda name, left, right: note(Expr((name, *left.prefix, *right.prefix))))
    return kinds
