"""Rewriting equations in the spelling that ENUM would choose (see spelling.py)."""

import math
from collections.abc import Sequence

import numpy as np

from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.compiling import kernel
from mwpbaselines.search.enumeration import EnumerationRules, enumerate_hits
from mwpbaselines.search.formulas import ADD
from mwpbaselines.search.parts import MAX_NUMBERS, parts_for
from mwpbaselines.search.residues import combine
from mwpbench import Expr, Slot

_SIGNS = tuple("+-*/")
_MAX_OPERATORS, _ATTEMPTS, _HITS = 5, 2_000_000, 1024


def respell(trees: Sequence[Expr | None], numbers: Sequence[Sequence[float]]) -> list[Expr | None]:
    """Respell each problem's equation. One with `^`, or too large to enumerate, stays as it is."""
    respelled, given = list(trees), {at: tree for at, tree in enumerate(trees) if tree}
    # In this order, the problems that need the same parts are adjacent.
    for at in sorted(given, key=lambda at: _leaves(given[at])):
        respelled[at] = _respelled(given[at], numbers[at])
    return respelled


def _leaves(tree: Expr) -> tuple[tuple[float, ...], int]:
    """Return the tree's constants, and how many of the text's numbers reach to its last."""
    constants = sorted({symbol for symbol in tree.prefix if isinstance(symbol, float)})
    count = max((symbol.index + 1 for symbol in tree.prefix if isinstance(symbol, Slot)), default=0)
    return tuple(constants), count


def _respelled(tree: Expr, numbers: Sequence[float]) -> Expr:
    (constants, count), value = _leaves(tree), tree.evaluate(numbers)
    operators = len(tree.prefix) // 2
    if value is None or "^" in tree.prefix or operators > _MAX_OPERATORS or count > MAX_NUMBERS:
        return tree
    symbols, parts = Symbols(_SIGNS, constants, count), parts_for(constants, count)
    own = {symbol: symbol for symbol in tree.prefix}  # so that its slots keep their twins
    used = [numbers[at] if Slot(at) in own else math.nan for at in range(count)]
    leaves = np.array([*[math.nan] * symbols.first_leaf, *constants, *used])
    rules = EnumerationRules(1e-9 * max(1, abs(value)), _HITS, math.inf, 0.0)
    hits, _ = enumerate_hits(parts, leaves, count, value, operators, rules, _ATTEMPTS)
    known = dict(zip((*constants, *map(Slot, range(count))), parts.residues.tolist(), strict=False))
    residue = tree.fold(known.__getitem__, lambda sign, a, b: _combined(_SIGNS.index(sign), a, b))
    same = hits.formulas[hits.residues == residue]
    found = symbols.decode(same[0].tolist()) if len(same) else None
    return Expr(tuple(own.get(symbol, symbol) for symbol in found.prefix)) if found else tree


@kernel
def _combined(sign: int, left: int, right: int) -> int:
    return combine(ADD + sign, left, right)
