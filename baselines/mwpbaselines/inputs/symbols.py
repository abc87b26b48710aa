"""The output vocabulary: the symbols that a model writes expressions with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mwpbaselines.arrays import Array
from mwpbench import Expr, ExpressionError, Slot

END = 0
SYMBOL = np.int16  # the type of stored ids


@dataclass(frozen=True)
class Symbols:
    """The symbol ids, in this order: END, the operators, the constants, the problem's numbers.

    END pads expressions, and only sequence heads write it. `slots` is the most numbers that any
    training problem has, which limits a head that cannot point into the text.
    """

    operators: tuple[str, ...]
    constants: tuple[float, ...]
    slots: int

    @property
    def first_leaf(self) -> int:
        return 1 + len(self.operators)

    @property
    def first_slot(self) -> int:
        return self.first_leaf + len(self.constants)

    def is_operator(self, ids: Array) -> Array:
        return (ids != END) & (ids < self.first_leaf)

    def encode(self, expression: Expr) -> list[list[int]] | None:
        """List each position's ids (several for a repeated number); None if a symbol has none."""
        choices = []
        for symbol in expression.prefix:
            if isinstance(symbol, Slot):
                choices.append([self.first_slot + index for index in (symbol.index, *symbol.twins)])
            elif symbol in self.operators:
                choices.append([1 + self.operators.index(symbol)])
            elif symbol in self.constants:
                choices.append([self.first_leaf + self.constants.index(symbol)])
            else:
                return None
        return choices

    def decode(self, ids: Sequence[int]) -> Expr | None:
        """Read ids in pre-order as a tree, skipping END. Return None if they form no tree."""
        named: tuple[str | float, ...] = (*self.operators, *self.constants)
        first = self.first_slot
        try:
            return Expr(
                tuple(Slot(i - first) if i >= first else named[i - 1] for i in ids if i != END)
            )
        except ExpressionError:
            return None
