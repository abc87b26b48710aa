"""Choosing a spelling: one of the algebraically equal trees of a formula.

The tree that a person would write is the easiest to learn, as its steps are meaningful quantities,
such as totals and rates. Each step that looks less natural adds to a tree's awkwardness.
"""

import math
from typing import TypeAlias

from mwpbaselines.inputs import Array
from mwpbaselines.kernels.compiling import subroutine
from mwpbaselines.search.formulas import DIVIDE, apply
from mwpbaselines.search.parts import FIRST_LEAF, Parts

Operand: TypeAlias = tuple[float, int]  # its value, and a bit for each number that it uses

# What a step adds. They are sums of powers of two, so that equal totals tie exactly.
_ANY_STEP = 1024.0  # fewer operators always win
_NUMBER_SKIPPED, _NUMBER_REPEATED = 0.25, 0.25
_BELOW_ZERO, _SHORT_DECIMAL, _LONG_DECIMAL = 3.0, 0.5, 1.25
_PLACE_IN_TEXT = 0.125  # of its last number, so that the earlier numbers are joined first


@subroutine
def _is_whole(value: float) -> bool:
    return abs(value - math.floor(value + 0.5)) < 1e-7


@subroutine
def _numbers_between(one: int, other: int) -> int:
    """Count the text's numbers between the nearest members of two sets, given as bit masks."""
    between = 0
    while one and other and not ((one << between + 1) | (one >> between + 1) | one) & other:
        between += 1
    return between


@subroutine
def step_awkwardness(operator: int, left: Operand, right: Operand, is_last: bool) -> float:
    """Rate one operation. The last gives the answer in any spelling, so its value is not rated."""
    (a, one), (b, other) = left, right
    value = apply(operator, a, b)
    if math.isnan(value):
        return math.inf
    total = _ANY_STEP + _NUMBER_SKIPPED * _numbers_between(one, other)
    if one & other:
        total += _NUMBER_REPEATED
    if not is_last:
        total += _BELOW_ZERO * (value < 0) + _PLACE_IN_TEXT * math.frexp(float(one | other))[1]
        if operator == DIVIDE and one and not _is_whole(value):
            total += _SHORT_DECIMAL if _is_whole(100 * value) else _LONG_DECIMAL
    return total


@subroutine
def best_spelling(parts: Parts, part: int, values: Array, is_last: bool) -> tuple[int, float]:
    """Return a part's least awkward spelling, and its awkwardness."""
    best, least = parts.spellings[part], math.inf
    if part < parts.starts[1]:
        return best, 0.0
    for spelling in range(parts.spellings[part], parts.spellings[part + 1]):
        total, step = 0.0, spelling
        for depth in range(1 if part < parts.starts[2] else 2):
            left, right = parts.lefts[step], parts.rights[step]
            one, other = (values[left], parts.numbers[left]), (values[right], parts.numbers[right])
            total += step_awkwardness(parts.formulas[step, 0], one, other, is_last and depth == 0)
            step = parts.spellings[max(left, right)]
        if total < least:
            best, least = spelling, total
    return best, least


@subroutine
def is_tidier(one: Array, other: Array, length: int) -> bool:
    """Whether `one` wins a tie. Shapes are compared first, so the numbers' order changes none."""
    for at in range(length):
        first = one[at] if one[at] < FIRST_LEAF else 0
        second = other[at] if other[at] < FIRST_LEAF else 0
        if first != second:
            return first > second
    for at in range(length):
        if one[at] != other[at]:
            return one[at] < other[at]
    return False
