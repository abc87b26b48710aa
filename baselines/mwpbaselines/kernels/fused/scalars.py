"""Scalar activation functions. Calls to libm would keep the loops from being vectorised."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from torch import Tensor

from mwpbaselines.arrays import Array
from mwpbaselines.kernels.compiling import subroutine

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
_SATURATED, _VANISHED = np.float32(8.5), np.float32(-16)
_HALVINGS = 4
# The series of expm1(x / 2**_HALVINGS) / x, highest power first.
_SERIES = tuple(np.float32(2 ** (-_HALVINGS * n) / math.factorial(n)) for n in range(6, 0, -1))


def _convergent(depth: int) -> list[tuple[np.float32, ...]]:
    """Turn Lambert's continued fraction for tanh(x) / x into polynomials in x², highest first."""
    above, below = Polynomial([2.0 * depth + 1]), Polynomial([1.0])
    for odd in range(2 * depth - 1, 0, -2):
        above, below = odd * above + Polynomial([0, 1]) * below, above
    return [tuple((p.coef[::-1] / above.coef[0]).astype(np.float32)) for p in (below, above)]


_NUMERATOR, _DENOMINATOR = _convergent(13)


@subroutine
def tanh(x: Any) -> Any:
    """Approximate tanh to within 1e-6."""
    x = _SATURATED if x > _SATURATED else -_SATURATED if x < -_SATURATED else x  # NaN stays
    square, numerator, denominator = x * x, ZERO, ZERO
    for at in range(len(_NUMERATOR)):
        numerator = numerator * square + _NUMERATOR[at]
    for at in range(len(_DENOMINATOR)):
        denominator = denominator * square + _DENOMINATOR[at]
    return x * numerator / denominator


@subroutine
def sigmoid(x: Any) -> Any:
    return HALF + HALF * tanh(HALF * x)


@subroutine
def elu(x: Any) -> Any:
    """Approximate ELU to within 1e-6. Below 0 it is expm1, here of a fraction of x and squared."""
    below, value = max(x, _VANISHED), ZERO
    for at in range(len(_SERIES)):
        value = (value + _SERIES[at]) * below
    for _ in range(_HALVINGS):
        value = value * (value + ONE + ONE)
    return value if x < ZERO else x


def arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """Return the tensors as NumPy arrays, which share memory with those that are contiguous."""
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)
