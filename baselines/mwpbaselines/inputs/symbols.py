"""The symbols that a model writes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mwpbaselines.inputs.batch import Array
from mwpbench import Expr, ExpressionError, Slot

END = 0
SYMBOL = np.int16  # the type of stored ids


@dataclass(frozen=True)
class Symbols:
    """Ids run: END, the operators, the constants, then the problem's numbers in order.

    Only sequence heads write END. `slots` is the most numbers that a training problem had, which
    bounds a head that cannot point.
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
        """For each position, the ids that may stand there; None if a symbol has no id."""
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
        """The tree that the ids other than END spell in pre-order, if they spell one."""
        named: tuple[str | float, ...] = (*self.operators, *self.constants)
        first = self.first_slot
        try:
            return Expr(
                tuple(Slot(i - first) if i >= first else named[i - 1] for i in ids if i != END)
            )
        except ExpressionError:
            return None
