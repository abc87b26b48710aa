"""Parts: the small formulas that ENUM builds larger ones from, whatever a problem's values."""

import hashlib
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from mwpbaselines.inputs import Array
from mwpbaselines.search.formulas import ADD, DIVIDE, MULTIPLY, SUBTRACT
from mwpbaselines.search.residues import PRIME
from mwpbaselines.search.space import Formula, padded

FIRST_LEAF = DIVIDE + 1
# What a leaf adds to a formula's cost. An operator adds 1.
CONSTANT_COST, REPEAT_COST = 0.75, 1.5
MAX_NUMBERS = 60  # later ones are never used
_MAX_PARTS = 2**19


class Parts(NamedTuple):
    """The P distinct formulas of up to two operators, the smallest first, and their S spellings.

    A spelling is one of a formula's equal trees. With many leaves, parts stop at one operator.
    """

    starts: Array  # where those of 0, 1, … operators start, and where the last end
    spellings: Array  # [P + 1] where each one's spellings start, the cheapest first
    formulas: Array  # [S, 5]
    lefts: Array  # [S] a spelling's operands, among the parts
    rights: Array
    residues: Array  # [P]
    numbers: Array  # [P] a bit for each number that it uses
    leaf_costs: Array  # [P] as if every use of a number were a repeat


class _Spelling(NamedTuple):
    leaf_cost: float
    shape: tuple[int, ...]  # of equally cheap trees, the one with the least shape comes first
    formula: Formula
    left: int
    right: int
    numbers: int


@lru_cache(maxsize=4)
def parts_for(constants: tuple[float, ...], count: int) -> Parts:
    """List the parts over these constants and `count` numbers."""
    found: dict[int, list[_Spelling]] = {}
    for symbol, value in enumerate(map(Fraction, map(repr, constants)), FIRST_LEAF):
        residue = value.numerator * pow(value.denominator, -1, PRIME) % PRIME
        found[residue] = [_Spelling(CONSTANT_COST, (0,), (symbol,), 0, 0, 0)]
    for index in range(count):
        residue = int.from_bytes(hashlib.sha256(b"%d" % index).digest()) % PRIME
        symbol = FIRST_LEAF + len(constants) + index
        found[residue] = [_Spelling(REPEAT_COST, (0,), (symbol,), 0, 0, 1 << index)]
    starts = [0, len(found)]
    while len(starts) < 4 and 6 * starts[1] * (starts[-1] - starts[-2]) <= _MAX_PARTS:
        level: dict[int, list[_Spelling]] = {}
        for residue, part in _next_level(found, starts):
            if residue not in found:
                level.setdefault(residue, []).append(part)
        found |= {residue: sorted(trees) for residue, trees in level.items()}
        starts.append(len(found))
    spelled = [spelling for trees in found.values() for spelling in trees]
    return Parts(
        starts=np.array(starts),
        spellings=np.cumsum([0, *map(len, found.values())]),
        formulas=padded([spelling.formula for spelling in spelled], 5),
        lefts=np.array([spelling.left for spelling in spelled], np.int64),
        rights=np.array([spelling.right for spelling in spelled], np.int64),
        residues=np.array(list(found), np.int64),
        numbers=np.array([trees[0].numbers for trees in found.values()], np.int64),
        leaf_costs=np.array([trees[0].leaf_cost for trees in found.values()]),
    )


def _next_level(
    found: dict[int, list[_Spelling]], starts: list[int]
) -> Iterator[tuple[int, _Spelling]]:
    """Yield each tree with one more operator, after its residue. One operand is always a leaf."""
    residues, parts = list(found), [trees[0] for trees in found.values()]
    inverses = [pow(residue, -1, PRIME) if residue else None for residue in residues]
    for larger, leaf in product(range(starts[-2], starts[-1]), range(starts[1])):
        for i, j in [(larger, leaf), (leaf, larger)][: 1 + (larger >= starts[1])]:
            a, b, inverse, left, right = residues[i], residues[j], inverses[j], parts[i], parts[j]
            results = {SUBTRACT: a - b}
            if i >= starts[1] or i <= j < starts[1]:  # the larger operand first, or the earlier
                results |= {ADD: a + b, MULTIPLY: a * b}
            results |= {} if inverse is None else {DIVIDE: a * inverse}
            cost, used = left.leaf_cost + right.leaf_cost, left.numbers | right.numbers
            for operator, residue in results.items():
                shape = -operator, *left.shape, *right.shape
                formula = operator, *left.formula, *right.formula
                yield residue % PRIME, _Spelling(cost, shape, formula, i, j, used)
