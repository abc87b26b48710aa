"""ENUM's enumerator: it finds every formula that gives an answer, without executing the rest.

One operand of any root is small enough to be among the parts (see parts.py). Given that part and
the operator, the answer bounds the value of the other operand, the rest. The rest is then looked up
among the parts by value, or if it is too large for that, split in the same way.
"""

import math
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from mwpbaselines.inputs import SYMBOL, Array
from mwpbaselines.kernels.compiling import kernel, nonliteral, subroutine
from mwpbaselines.search.formulas import ADD, DIVIDE, MULTIPLY, SUBTRACT, apply
from mwpbaselines.search.parts import CONSTANT_COST, FIRST_LEAF, REPEAT_COST, Parts
from mwpbaselines.search.residues import UNDEFINED, combine
from mwpbaselines.search.spelling import best_spelling, is_tidier, step_awkwardness

# The ways to join a part a to the rest x: x+a, x*a, x-a, x/a, a-x, and a/x for x > 0 and x < 0.
_OPERATORS = (ADD, MULTIPLY, SUBTRACT, DIVIDE, SUBTRACT, DIVIDE, DIVIDE)
_WAYS, _COMMUTING, _PART_FIRST = 7, 2, 4
_ROUNDING = 1e-13

# The parts' values; the parts and values in order; and the largest part's size.
_Executed: TypeAlias = tuple[Array, Array, Array, int]
# The count of numbers, the answer, the most operators, and the attempts left.
_Goal: TypeAlias = tuple[int, float, int, int]
# By depth: the rest's size, the numbers used above it, the next part and way, the rest's bounds,
# and the cost of the leaves above it. Then three rows to spell trees in.
_Scratch: TypeAlias = tuple[Array, ...]


class EnumerationRules(NamedTuple):
    """Keep the `keep` cheapest hits, of those that cost at most `margin` more than the first."""

    tolerance: float
    keep: int
    margin: float
    unused_cost: float


class Hits(NamedTuple):
    """The formulas found for one answer. No two are algebraically equal."""

    formulas: Array  # [H, T]
    residues: Array  # [H] equal for equal formulas, whatever the problem
    costs: Array  # of the cheapest spelling, which need not be the one held
    awkwardness: Array  # of the spelling held (see spelling.py)


@subroutine
def _bounds(way: int, a: float, low: float, high: float) -> tuple[float, float]:
    """Bound x so that joining it to `a` in this `way` falls in [low, high]; empty if none can."""
    if way == 0:
        low, high = low - a, high - a
    elif way == 2:
        low, high = low + a, high + a
    elif way == 4:
        low, high = a - high, a - low
    elif a == 0:
        if way == 3 or way == 6 or not low <= 0 <= high:
            return math.inf, -math.inf
        return -math.inf, math.inf
    else:
        if a < 0:
            a, low, high = -a, -high, -low
        if way == 1:
            low, high = low / a, high / a
        elif way == 3:
            low, high = low * a, high * a
        elif way == 5 and high > 0:
            low, high = a / high, a / low if low > 0 else math.inf
        elif way == 6 and low < 0:
            low, high = a / high if high < 0 else -math.inf, a / low
        else:
            return math.inf, -math.inf
        a = 0.0
    return low - _ROUNDING * (abs(low) + abs(a)), high + _ROUNDING * (abs(high) + abs(a))


@subroutine
def _joined(way: int, x: float, a: float) -> float:
    return apply(_OPERATORS[way], x, a) if way < _PART_FIRST else apply(_OPERATORS[way], a, x)


@subroutine
def _least_cost(numbers: int, leaf_cost: float, leaves: int, count: int, unused: float) -> float:
    """Bound the leaves' cost from below, with `leaves` still to choose. It is exact with none."""
    used = 0
    while numbers:
        numbers &= numbers - 1
        used += 1
    fresh = min(leaves, count - used)
    left_over = CONSTANT_COST * (leaves - fresh) + unused * (count - used - fresh)
    return leaf_cost - REPEAT_COST * used + left_over


@subroutine
def _spell(
    parts: Parts, values: Array, last: int, cursors: Array, depth: int, rows: Array
) -> tuple[int, float]:
    """Write to `rows[0]` the tree of the path's parts and `last`; return length and awkwardness."""
    tree, length, awkwardness, value, used = rows[0], 0, 0.0, values[last], parts.numbers[last]
    for level in range(depth, -1, -1):
        part = last if level == depth else cursors[level] // _WAYS
        size = 1 if part < parts.starts[1] else 3 if part < parts.starts[2] else 5
        spelling, part_awkwardness = best_spelling(parts, part, values, depth == 0)
        awkwardness += part_awkwardness
        if level == depth:
            for at in range(size):
                tree[at] = parts.formulas[spelling, at]
            length = size
            continue
        way = cursors[level] % _WAYS
        rest, joined = (value, used), (values[part], parts.numbers[part])
        left, right = (rest, joined) if way < _PART_FIRST else (joined, rest)
        awkwardness += step_awkwardness(_OPERATORS[way], left, right, level == 0)
        value, used = _joined(way, value, values[part]), used | parts.numbers[part]
        for at in range(length):
            rows[1, 1 + at] = rows[2, 1 + size + at] = tree[at]
        for at in range(size):
            rows[1, 1 + length + at] = rows[2, 1 + at] = parts.formulas[spelling, at]
        rows[1, 0] = rows[2, 0] = _OPERATORS[way]
        length += 1 + size
        swap = way >= _PART_FIRST or (way < _COMMUTING and is_tidier(rows[2], rows[1], length))
        for at in range(length):
            tree[at] = rows[2 if swap else 1, at]
    return length, awkwardness


@subroutine
def _costliest(costs: Array, held: int) -> tuple[int, float]:
    """Return where a new hit would be stored, and the cost that it must beat to go there."""
    if held < len(costs):
        return held, math.inf
    place = 0
    for at in range(held):
        if costs[at] > costs[place]:
            place = at
    return place, costs[place]


@subroutine
def _offer(
    hits: Hits, held: int, tree: Array, length: int, residue: int, cost: float, awkward: float
) -> int:
    """Store a hit if it is cheap enough or better spelled. Return the number of hits held."""
    place = 0
    while place < held and hits.residues[place] != residue:
        place += 1
    if place < held:
        cost = hits.costs[place] = min(cost, hits.costs[place])
        known = hits.awkwardness[place]
        tidier = awkward == known and is_tidier(tree, hits.formulas[place], length)
        if not (awkward < known or tidier):
            return held
    else:
        place, costliest = _costliest(hits.costs, held)
        if cost >= costliest:
            return held
    for at in range(hits.formulas.shape[1]):
        hits.formulas[place, at] = tree[at] if at < length else 0
    hits.residues[place], hits.costs[place], hits.awkwardness[place] = residue, cost, awkward
    return max(held, place + 1)


@kernel
def _execute_parts(parts: Parts, leaves: Array, values: Array) -> None:
    for part in range(len(values)):
        first = parts.spellings[part]
        symbol, left, right = parts.formulas[first, 0], parts.lefts[first], parts.rights[first]
        if symbol >= FIRST_LEAF:
            values[part] = leaves[symbol]
        else:
            values[part] = apply(symbol, values[left], values[right])


@kernel
def _search(
    parts: Parts,
    known: _Executed,
    goal: _Goal,
    rules: EnumerationRules,
    hits: Hits,
    scratch: _Scratch,
) -> tuple[int, int]:
    """Fill `hits` by a depth-first search with a stack. Return the counts of hits and attempts."""
    values, order, ordered, largest = known
    count, answer, most, budget = goal
    sizes, numbers, cursors, lows, highs, leaf_costs, rows = scratch
    starts, spent, held, ceiling = parts.starts, len(values), nonliteral(0), math.inf
    lows[0], highs[0] = answer - rules.tolerance, answer + rules.tolerance
    for operators in range(most + 1 if largest >= 0 else 0):
        depth, sizes[0], cursors[0] = nonliteral(0), operators, -1
        while depth >= 0 and spent < budget:
            size = sizes[depth]
            if size > largest:
                cursors[depth] += 1
                part, way = cursors[depth] // _WAYS, cursors[depth] % _WAYS
                if part == starts[min(largest, (size - 1) // 2) + 1]:
                    depth -= 1
                    continue
                if way == 0:
                    rest = size - (1 if part < starts[1] else 2 if part < starts[2] else 3)
                    used = numbers[depth] | parts.numbers[part]
                    paid = leaf_costs[depth] + parts.leaf_costs[part]
                    least = operators + _least_cost(used, paid, rest + 1, count, rules.unused_cost)
                    if least > ceiling or math.isnan(values[part]):
                        cursors[depth] += _WAYS - 1
                        continue
                    sizes[depth + 1], numbers[depth + 1], leaf_costs[depth + 1] = rest, used, paid
                low, high = _bounds(way, values[part], lows[depth], highs[depth])
                if low <= high:
                    depth += 1
                    lows[depth], highs[depth], cursors[depth] = low, high, -1
                continue

            spent += 1
            at, span = starts[size], starts[size + 1] - starts[size]
            while span > 1:
                at += span // 2 * (ordered[at + span // 2 - 1] < lows[depth])
                span -= span // 2
            while at < starts[size + 1] and ordered[at] <= highs[depth] and spent < budget:
                last, value = order[at], ordered[at]
                at += 1
                if value < lows[depth]:
                    continue
                spent += 1
                used = numbers[depth] | parts.numbers[last]
                paid = leaf_costs[depth] + parts.leaf_costs[last]
                cost = operators + _least_cost(used, paid, nonliteral(0), count, rules.unused_cost)
                if cost > ceiling:
                    continue
                residue = parts.residues[last]
                for level in range(depth - 1, -1, -1):
                    part, way = cursors[level] // _WAYS, cursors[level] % _WAYS
                    value = _joined(way, value, values[part])
                    if way < _PART_FIRST:
                        residue = combine(_OPERATORS[way], residue, parts.residues[part])
                    else:
                        residue = combine(_OPERATORS[way], parts.residues[part], residue)
                if residue != UNDEFINED and abs(value - answer) < rules.tolerance:
                    length, awkward = _spell(parts, values, last, cursors, depth, rows)
                    held = _offer(hits, held, rows[0], length, residue, cost, awkward)
                    ceiling = min(ceiling, cost + rules.margin, _costliest(hits.costs, held)[1])
            depth -= 1
    return held, spent


def enumerate_hits(
    parts: Parts,
    leaves: Array,
    count: int,
    answer: float,
    most: int,
    rules: EnumerationRules,
    budget: int,
) -> tuple[Hits, int]:
    """Find the formulas of up to `most` operators, cheapest first, and count the attempts.

    An attempt is a part executed, a look-up, or a formula that a look-up gave. Sizes are taken in
    rising order, so that `budget` cuts off the largest. Within it, none is missed up to six
    operators, or four if the parts stop at one.
    """
    width = 2 * most + 1
    starts = parts.starts[parts.starts <= budget][: most + 2]
    values = np.empty(starts[-1])
    _execute_parts(parts, leaves, values)
    order = np.empty(len(values), np.int64)
    for start, end in pairwise(starts):
        order[start:end] = start + np.argsort(values[start:end])  # NaN sorts last
    residues = np.zeros(rules.keep, np.int64)
    formulas = np.zeros((rules.keep, width), SYMBOL)
    hits = Hits(formulas, residues, *np.zeros((2, rules.keep)))
    rows = np.zeros((3, width), SYMBOL)
    executed = values, order, values[order], len(starts) - 2
    goal = int(count), float(answer), int(most), int(budget)
    scratch = *np.zeros((3, most + 1), np.int64), *np.zeros((3, most + 1)), rows
    held, spent = _search(parts, executed, goal, rules, hits, scratch)
    costs = hits.costs[:held]
    kept = np.lexsort((residues[:held], costs))
    kept = kept[costs[kept] <= costs.min(initial=math.inf) + rules.margin]
    return Hits(*(column[kept] for column in hits)), spent
