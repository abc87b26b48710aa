"""Replacing an equation's literals by slots for the numbers of its problem's text."""

import math
import re
from collections.abc import Sequence

from mwpbench.expr.numerals import Numeral
from mwpbench.expr.tree import Expr, Slot, Symbol


def bind(expression: Expr, numerals: Sequence[Numeral]) -> Expr:
    """Replace each literal that the text holds by its slot. Other literals stay constants.

    A division that the text writes as one fraction, such as `(2/5)`, becomes one slot. An
    expression that already has slots is returned as it is.
    """
    if any(isinstance(symbol, Slot) for symbol in expression.prefix):
        return expression
    fractions: dict[tuple[Symbol, ...], list[int]] = {}
    for index, numeral in enumerate(numerals):
        if numeral.kind == "fraction":
            terms = map(float, re.findall(r"[0-9.]+", numeral.spelling))
            fractions.setdefault(("/", *terms), []).append(index)

    bound: list[Symbol] = []
    position = 0
    while position < len(expression.prefix):
        symbol = expression.prefix[position]
        matches = fractions.get(expression.prefix[position : position + 3], [])
        position += 3 if matches else 1
        if isinstance(symbol, float):
            matches = _same_value(symbol, numerals)
        bound.append(Slot(matches[0], tuple(matches[1:])) if matches else symbol)
    return Expr(tuple(bound))


def _same_value(literal: float, numerals: Sequence[Numeral]) -> list[int]:
    return [
        index
        for index, numeral in enumerate(numerals)
        if math.isclose(numeral.value, literal, rel_tol=1e-12)
        # The 1 of `1 - 20%` is a constant even where the text happens to say 100%.
        and (literal != 1 or numeral.kind == "plain")
    ]
