"""Joining the steps of a worked solution, such as `48/2` and `48+24`, into one equation.

A number in a step may be one of the text's, an earlier step's result, or a constant that the
text's words imply. Every way of reading the numbers gives the right answer, so the answer cannot
choose among them. The steps are joined only if one reading is clearly the solution's.
"""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mwpbench.data.implied import implied_numbers
from mwpbench.expr.binding import bind
from mwpbench.expr.numerals import format_number
from mwpbench.expr.tree import Expr, ExpressionError, Slot, Symbol
from mwpbench.problem import Question

_MOST_READINGS = 4096
_ABOUT_SQUARES = re.compile("square|cube", re.IGNORECASE)


@dataclass(frozen=True)
class _Result:
    """The result of an earlier step."""

    step: int


# What a number in a step stands for: a result, or the symbols of a slot, a constant or `N0 / 100`.
_Meaning: TypeAlias = _Result | tuple[Symbol, ...]
# A meaning for each of the steps' symbols.
_Reading: TypeAlias = Sequence[Sequence[_Meaning]]


def join_steps(steps: Sequence[Expr], question: Question, unmarked: Collection[float]) -> Expr:
    """Make the equation that these steps spell out, or raise an ExpressionError that says why.

    Args:
        unmarked: The results of arithmetic that the solution does outside these steps.
    """
    steps = [step for step in steps if len(step.prefix) > 1]  # `5=5` only restates a number
    if not steps:
        raise ExpressionError("it marks no arithmetic")
    for step in steps:
        for value in set(step.prefix).intersection(unmarked):
            raise ExpressionError(f"{value:g} may be from a step that is not marked")
    readings = [reading for reading in _readings(steps, question) if _uses_every_step(reading)]
    if not readings:
        raise ExpressionError("a marked step is not used by any later one")
    most = max(map(_numbers_used, readings))
    equations = {_equation(reading) for reading in readings if _numbers_used(reading) == most}
    if len(equations) > 1:
        raise ExpressionError("its steps can be joined in several ways, as some numbers are equal")
    equation = equations.pop()
    if _squares_a_number(equation) and not _ABOUT_SQUARES.search(question.text):
        raise ExpressionError("a step has a number twice, which the text has once")
    return equation


def _squares_a_number(equation: Expr) -> bool:
    """Whether it multiplies a number by itself. In "4 dogs: how many legs?" one 4 is a fact."""
    prefix = equation.prefix
    return any(
        operator == "*" and left == right and isinstance(left, Slot) and not left.twins
        for operator, left, right in zip(prefix, prefix[1:], prefix[2:], strict=False)
    )


def _readings(steps: Sequence[Expr], question: Question) -> Iterator[_Reading]:
    """Yield every way of giving each number in the steps a meaning."""
    implied = implied_numbers(question)
    results = [step.evaluate() for step in steps]
    if None in results:
        raise ExpressionError("a step has no value")
    choices = []
    for at, step in enumerate(steps):
        symbols = bind(step, question.numerals).prefix
        choices.append([_meanings(symbol, results[:at], question, implied) for symbol in symbols])
    if math.prod(len(meanings) for step in choices for meanings in step) > _MOST_READINGS:
        raise ExpressionError("its steps can be joined in too many ways")
    return itertools.product(*(itertools.product(*step) for step in choices))


def _meanings(
    symbol: Symbol, results: Sequence[float | None], question: Question, implied: set[float]
) -> list[_Meaning]:
    """List what a symbol of a step may stand for, given the results of the steps before it."""
    if isinstance(symbol, str):
        return [(symbol,)]
    meanings: list[_Meaning] = []
    if isinstance(symbol, Slot):
        value = question.numbers[symbol.index]
        meanings.append((symbol,))
    else:
        value = symbol
    meanings += [_Result(at) for at, result in enumerate(results) if _same(result, value)]
    if percentage := _percentage(value, question):
        meanings.append(("/", percentage, 100.0))
    if value in implied:
        meanings.append((value,))
    if not meanings:
        raise ExpressionError(f"{format_number(value)} is from a step that is not marked")
    return meanings


def _percentage(value: float, question: Question) -> Slot | None:
    """The slot of the text's percentage that has this value, as 20% has 0.2."""
    following = (*question.tokens[1:], "")
    slots = [
        slot
        for slot, position in enumerate(question.positions)
        if following[position].lower() in ("%", "percent")
        and _same(question.numbers[slot] / 100, value)
    ]
    return Slot(slots[0], tuple(slots[1:])) if slots else None


def _same(one: float | None, other: float) -> bool:
    return one is not None and math.isclose(one, other, rel_tol=1e-9)


def _uses_every_step(reading: _Reading) -> bool:
    used = {meaning for step in reading for meaning in step if isinstance(meaning, _Result)}
    return len(used) == len(reading) - 1


def _numbers_used(reading: _Reading) -> int:
    """How many of the text's numbers a reading uses. Each of several equal ones counts."""
    fixed = (meaning for step in reading for meaning in step if not isinstance(meaning, _Result))
    slots = [symbol for symbols in fixed for symbol in symbols if isinstance(symbol, Slot)]
    return sum(min(slots.count(slot), 1 + len(slot.twins)) for slot in set(slots))


def _equation(reading: _Reading) -> Expr:
    """Write out the last step, with each result replaced by its own step."""
    trees: list[Expr] = []
    for step in reading:
        parts = (trees[m.step].prefix if isinstance(m, _Result) else m for m in step)
        trees.append(Expr(tuple(itertools.chain(*parts))))
    return trees[-1]
