"""Printing expressions as text that the parser reads back."""

from collections.abc import Sequence

from mwpbench.expr.numerals import format_number
from mwpbench.expr.tree import Expr, Leaf, Slot

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_ATOM = 4


def to_infix(expression: Expr, numbers: Sequence[float] = ()) -> str:
    """Write an expression in infix. A slot prints as its number, or as `N0` if it has none."""

    def leaf(symbol: Leaf) -> tuple[str, int]:
        if isinstance(symbol, Slot):
            if not 0 <= symbol.index < len(numbers):
                return f"N{symbol.index}", _ATOM
            symbol = numbers[symbol.index]
        text = format_number(symbol)
        return text, 0 if text.startswith("-") else _ATOM

    def node(name: str, left: tuple[str, int], right: tuple[str, int]) -> tuple[str, int]:
        precedence = _PRECEDENCE[name]
        # Parsers disagree on how `^` associates, so nested powers always get brackets.
        first = _bracket(
            left, needed=left[1] < precedence or left[1] == precedence == _PRECEDENCE["^"]
        )
        return f"{first} {name} {_bracket(right, needed=right[1] <= precedence)}", precedence

    return expression.fold(leaf, node)[0]


def _bracket(operand: tuple[str, int], *, needed: bool) -> str:
    return f"({operand[0]})" if needed else operand[0]
