"""Executing formulas, and finding their subtrees.

A formula is a row of symbol ids in pre-order, padded with END. A problem is a row of `values`,
which gives each leaf's value by its id, and NaN for what it lacks. NaN also means "undefined".
"""

import math

import numpy as np

from mwpbaselines.inputs import END, Array
from mwpbaselines.kernels.compiling import kernel, subroutine

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(1, 6)


@subroutine
def apply(operator: int, left: float, right: float) -> float:
    if operator == ADD:
        value = left + right
    elif operator == SUBTRACT:
        value = left - right
    elif operator == MULTIPLY:
        value = left * right
    elif operator == DIVIDE:
        value = left / right
    else:
        value = math.nan if math.isnan(left + right) else left**right  # NaN ** 0 would be 1
    return value if math.isfinite(value) else math.nan


@subroutine
def length_of(formula: Array) -> int:
    length = len(formula)
    while length and formula[length - 1] == END:
        length -= 1
    return length


@subroutine
def subtree_end(formula: Array, start: int, first_leaf: int) -> int:
    """Return the position after the subtree at `start`. For a left child, that is its sibling."""
    wanted = 1  # operands still to come; ids below `first_leaf` are binary operators
    while wanted:
        wanted += 1 if formula[start] < first_leaf else -1
        start += 1
    return start


@subroutine
def value_of(formula: Array, values: Array, first_leaf: int, stack: Array) -> float:
    """Evaluate one formula on one problem's `values`, using `stack` as scratch space."""
    top = -1
    for position in range(length_of(formula) - 1, -1, -1):
        symbol = formula[position]
        if symbol >= first_leaf:
            top += 1
            stack[top] = values[symbol]
        else:
            top -= 1
            stack[top] = apply(symbol, stack[top + 1], stack[top])
    return stack[0]


@kernel
def execute(formulas: Array, problems: Array, values: Array, first_leaf: int) -> Array:
    """Compute the value of each formula [R, T] on its problem, which is a row of `values`."""
    results, stack = np.empty(len(formulas)), np.empty(formulas.shape[1])
    for row in range(len(formulas)):
        results[row] = value_of(formulas[row], values[problems[row]], first_leaf, stack)
    return results
