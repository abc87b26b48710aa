"""The moves of the deductive decoder, and how a tree is spelled with them.

A move applies an operator to two entries of a pool. The pool's places are the second and the top of
a stack of unused results, then the constants and the numbers. So a move pushes (two leaves),
replaces (the top and a leaf) or merges (the top two), and it may stop once one result is left. A
bare leaf is one move: the leaf times the top of the empty stack, which stands for 1.

Each tree has one sequence of moves, which it shares only with the trees that swap a leaf and its
sibling under + or *.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.inputs import END, Array, Symbols, Targets, length_mask, on_device

SECOND, TOP, FIRST_LEAF = 0, 1, 2
_COMMUTATIVE = "+*"


@dataclass(frozen=True)
class MoveTable:
    """What each of M move ids does. Id 0 is padding, and a larger pool only adds ids at the end."""

    low: Array  # [M] its two places in the pool
    high: Array
    form: Array  # [M] an operator, or an operator with its operands reversed
    stops: Array
    operator: Array  # [M] as a symbol id
    left: Array  # [M] the places of its operands
    right: Array
    pops: Array  # [M] how many results it takes from the stack
    is_bare: Array  # [M] whether, on an empty stack, it writes a bare leaf
    exists: Array  # [M] false for padding, and for a second way to the same result


@dataclass(frozen=True)
class Derivations:
    """The order in which R trees' operators are applied. Each array is [R, moves]."""

    lengths: Array  # [R] in moves
    node: Array  # the position in pre-order of each move's operator, or of a bare leaf
    left: Array  # the positions of its operands
    right: Array


@dataclass(frozen=True)
class Moves:
    """Converts between trees and moves, for one set of symbols."""

    symbols: Symbols

    @cached_property
    def forms(self) -> list[tuple[int, bool]]:
        """Each form's operator, counted from 0, and whether it reverses the operands."""
        operators = list(enumerate(self.symbols.operators))
        turned = [(index, True) for index, sign in operators if sign not in _COMMUTATIVE]
        return [(index, False) for index, _ in operators] + turned

    def table(self, places: int) -> MoveTable:
        return _table(self, places)

    def allowed(self, places: int, depth: Tensor, moves_left: Tensor | None = None) -> Tensor:
        """Mask the moves […, M] that suit stacks of these depths […], and end in `moves_left`.

        With 0 moves left, the tree is to be a bare leaf.
        """
        table = self.table(places)
        pops, stops, is_bare, exists = (
            on_device(x, depth.device)
            for x in (table.pops, table.stops, table.is_bare, table.exists)
        )
        depth = depth[..., None]
        after, bare = depth - pops + 1, is_bare & (depth == 0)
        legal = exists & (pops <= depth) & (~stops | (after == 1))
        if moves_left is None:
            return legal | bare
        left = moves_left[..., None]
        return torch.where(left == 0, bare, legal & (after <= left) & (stops == (left == 1)))

    def serialise(self, targets: Targets) -> Targets:
        """Spell trees as moves. A move's choices are those of its two operands, crossed."""
        order, device = derive(targets), targets.symbols.device
        is_bare = (targets.lengths == 1)[:, None]
        is_result = [
            np.take_along_axis(targets.is_operator, at, 1) for at in (order.left, order.right)
        ]
        places = []
        for at, inner, stacked in (
            (order.left, is_result[0] | is_bare, np.where(is_result[1], SECOND, TOP)),
            (order.right, is_result[1], np.full_like(order.right, TOP)),
        ):
            leaves = targets.choices.take_along_dim(on_device(at, device)[..., None], 1)
            leaves = leaves - self.symbols.first_leaf + FIRST_LEAF
            on_stack, place = (on_device(x, device)[..., None] for x in (inner, stacked))
            places.append(torch.where(on_stack, place, leaves))
        left, right = places[0][..., :, None], places[1][..., None, :]
        real = length_mask(order.lengths, order.node.shape[1])
        last = np.arange(real.shape[1]) == order.lengths[:, None] - 1
        operator = targets.symbols.gather(1, on_device(order.node, device)) - 1
        operator = operator.masked_fill(on_device(is_bare | ~real, device), self._times)
        turned = on_device(self._turned_forms, device)[operator]
        form = torch.where(left > right, turned[..., None, None], operator[..., None, None])
        low, high = torch.minimum(left, right), torch.maximum(left, right)
        ids = 1 + 2 * ((high * (high + 1) // 2 + low) * len(self.forms) + form)
        ids = (ids.flatten(2) + on_device(last, device)[..., None]) * on_device(real, device)[
            ..., None
        ]
        open_choices = np.minimum(targets.open_choices, order.lengths)
        return Targets(targets.rows, order.lengths, real, open_choices, ids, ids[..., 0])

    def read(self, moves: list[int]) -> list[tuple[int, int, int]]:
        """Read moves as a tree in pre-order; empty unless the last one stops.

        Each node is its symbol, the move that wrote it, and its role there: 0 for the operator, 1
        for the left operand, and 2 for the right one.
        """
        moves = [move for move in moves if move != END]
        pairs = max(moves, default=0) // (2 * len(self.forms))
        table, shift = self.table(int((2 * pairs) ** 0.5) + 2), self.symbols.first_leaf - FIRST_LEAF
        stack: list[list[tuple[int, int, int]]] = []
        for at, move in enumerate(moves):
            if not stack and table.is_bare[move]:
                return [(int(table.right[move]) + shift, at, 2)]
            node = [(int(table.operator[move]), at, 0)]
            for role, place in enumerate((int(table.left[move]), int(table.right[move])), 1):
                node += [(place + shift, at, role)] if place >= FIRST_LEAF else stack[place - 2]
            stack[len(stack) - table.pops[move] :] = [node]
        return stack[0] if moves and table.stops[moves[-1]] else []

    @cached_property
    def _times(self) -> int:
        return self.symbols.operators.index("*")

    @cached_property
    def _turned_forms(self) -> Array:
        """Each operator's form when its left operand has the later place."""
        return np.array([*{op: form for form, (op, _) in enumerate(self.forms)}.values()])


def derive(targets: Targets) -> Derivations:
    """List each tree's operators in post-order, with their operands."""
    end, _, _ = targets.shape()
    width, lengths = end.shape[1], np.maximum(1, targets.lengths // 2)
    key = np.where(targets.is_operator, end * width - np.arange(width), width**2)
    node = np.argsort(key, 1, kind="stable")[:, : lengths.max()]
    last = targets.lengths[:, None] - 1
    left = np.minimum(node + 1, last)
    return Derivations(lengths, node, left, np.minimum(np.take_along_axis(end, left, 1) + 1, last))


@cache
def _table(moves: Moves, places: int) -> MoveTable:
    (highs, lows), count = np.tril_indices(places), len(moves.forms)
    pair, rest = np.divmod(np.arange(-1, 2 * count * len(lows)).clip(0), 2 * count)
    low, high, form, stops = lows[pair], highs[pair], rest // 2, rest % 2 == 1
    operator, turned = np.array(moves.forms).T[:, form]
    merges = (low == SECOND) & (high == TOP)
    exists = np.where(low == SECOND, merges, high > TOP) & ~(
        (turned == 1) & (merges | (low == high))
    )
    return MoveTable(
        low=low,
        high=high,
        form=form,
        stops=stops,
        operator=operator + 1,
        left=np.where(turned, high, low),
        right=np.where(turned, low, high),
        pops=np.maximum(0, FIRST_LEAF - low),
        is_bare=exists & (low == TOP) & stops & (form == moves._times),
        exists=exists,
    )
