"""Whether two expressions are the same formula, however they are arranged.

Both are evaluated with each of the problem's numbers replaced by a pseudo-random residue modulo
a 61-bit prime. That arithmetic is exact, so no tolerance is needed, and different rational
functions agree with a chance of about their degree in 2^61.
"""

import hashlib
from collections.abc import Sequence
from fractions import Fraction

from mwpbench.expr.tree import Expr, Leaf, Slot, leaf_value

_PRIME = 2**61 - 1
_LARGEST_EXPANDED_POWER = 64


def equivalent(first: Expr, second: Expr, numbers: Sequence[float]) -> bool:
    """True if the two would agree whatever values the problem's numbers took.

    Equal numbers are interchangeable. A power is multiplied out when its exponent is a whole
    constant; otherwise it matches only a power of an equivalent base and exponent.
    """
    try:
        return _residue(first, numbers) == _residue(second, numbers)
    except (ArithmeticError, IndexError, ValueError):
        return False


def _residue(expression: Expr, numbers: Sequence[float]) -> int:
    """Evaluate an expression modulo the prime, with a hash in place of each problem number."""

    def leaf(symbol: Leaf) -> int:
        if isinstance(symbol, Slot):
            return _hashed(float(leaf_value(symbol, numbers)))
        written = Fraction(repr(float(symbol)))  # 0.01 means 1/100, not the nearest float
        return _combine("/", written.numerator, written.denominator)

    return expression.fold(leaf, _combine)


def _combine(name: str, left: int, right: int) -> int:
    if name == "+":
        return (left + right) % _PRIME
    if name == "-":
        return (left - right) % _PRIME
    if name == "*":
        return left * right % _PRIME
    if name == "/":
        return left * pow(right, -1, _PRIME) % _PRIME
    exponent = right if right < _PRIME // 2 else right - _PRIME
    if abs(exponent) <= _LARGEST_EXPANDED_POWER:
        return pow(left, exponent, _PRIME)
    return _hashed((left, right))


def _hashed(key: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=16).digest()) % _PRIME
