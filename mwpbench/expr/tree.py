"""The expression tree that datasets, solvers and metrics exchange."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

T = TypeVar("T")

MAX_SYMBOLS = 1001

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,  # unlike `**`, it raises rather than return a complex number
}
OPERATORS = tuple(_ARITHMETIC)


class ExpressionError(ValueError):
    """Text or symbols that do not form an expression."""


@dataclass(frozen=True, slots=True)
class Slot:
    """The `index`-th number of a problem's text, counted from 0.

    When a gold equation names a value that the text holds more than once, `twins` lists the later
    copies: any of them may be the one that is meant.
    """

    index: int
    twins: tuple[int, ...] = field(default=(), compare=False)


Leaf: TypeAlias = Slot | float
Symbol: TypeAlias = Leaf | str


@dataclass(frozen=True, slots=True)
class Expr:
    """A binary tree of operators (strings), slots and constants (floats), held in pre-order.

    The flat form keeps it hashable and lets every walk be a loop, so depth is never a limit.
    """

    prefix: tuple[Symbol, ...]

    def __post_init__(self) -> None:
        if len(self.prefix) > MAX_SYMBOLS:
            raise ExpressionError(f"it has more than {MAX_SYMBOLS} symbols")
        wanted = 1
        for symbol in self.prefix:
            if wanted == 0:
                raise ExpressionError("symbols follow a complete expression")
            if isinstance(symbol, str) and symbol not in OPERATORS:
                raise ExpressionError(f"{symbol!r} is not an operator")
            wanted += 1 if isinstance(symbol, str) else -1
        if wanted:
            raise ExpressionError("an operand is missing")

    def fold(self, leaf: Callable[[Leaf], T], node: Callable[[str, T, T], T]) -> T:
        """Reduce the tree from its leaves up; `node` gets an operator, its left and its right."""
        stack: list[T] = []
        for symbol in reversed(self.prefix):
            if isinstance(symbol, str):
                stack.append(node(symbol, stack.pop(), stack.pop()))
            else:
                stack.append(leaf(symbol))
        return stack[0]

    def evaluate(self, numbers: Sequence[float] = ()) -> float | None:
        """The value, or None if any step is undefined, complex or too large, or lacks a number."""
        try:
            return self.fold(
                lambda leaf: _finite(leaf_value(leaf, numbers)),
                lambda name, left, right: _finite(_ARITHMETIC[name](left, right)),
            )
        except (ArithmeticError, IndexError, ValueError):
            return None


def leaf_value(leaf: Leaf, numbers: Sequence[float]) -> float:
    if not isinstance(leaf, Slot):
        return leaf
    if leaf.index < 0:
        raise IndexError(leaf.index)
    return numbers[leaf.index]


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise OverflowError
    return float(value)
