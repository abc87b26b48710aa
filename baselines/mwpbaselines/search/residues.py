"""Telling formulas apart by their residue: their value at a random point modulo 2^61 - 1."""

import numpy as np

from mwpbaselines.kernels.compiling import subroutine
from mwpbaselines.search.formulas import ADD, MULTIPLY, SUBTRACT

PRIME = 2**61 - 1
UNDEFINED = -1


@subroutine
def _product(a: int, b: int) -> int:
    """Multiply modulo the prime, in halves of 31 bits so that nothing overflows."""
    a_high, a_low, b_high, b_low = a >> 31, a & (2**31 - 1), b >> 31, b & (2**31 - 1)
    middle = a_high * b_low + a_low * b_high
    total = 2 * a_high * b_high + (middle >> 30) + ((middle & (2**30 - 1)) << 31)
    return (total % PRIME + a_low * b_low) % PRIME


@subroutine
def combine(operator: int, left: int, right: int) -> int:
    """Apply one of + - * / to two residues. Dividing by zero gives UNDEFINED."""
    if left == UNDEFINED or right == UNDEFINED:
        return UNDEFINED
    if operator == ADD:
        return (left + right) % PRIME
    if operator == SUBTRACT:
        return (left - right) % PRIME
    if operator == MULTIPLY:
        return _product(left, right)
    if right == 0:
        return UNDEFINED
    exponent = np.int64(PRIME - 2)  # Fermat's inverse
    while exponent:
        if exponent & 1:
            left = _product(left, right)
        right, exponent = _product(right, right), exponent >> 1
    return left
