"""Writing trees of set sizes with a head: how REINFORCE, MAPO and LBF explore."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from mwpbaselines.backbones import Memory
from mwpbaselines.backbones.interface import Head
from mwpbaselines.inputs import END, Array, Symbols, length_mask, on_device
from mwpbaselines.search.formulas import SYMBOL
from mwpbaselines.search.space import Space
from mwpbench import MwpbenchError

_WARM_UP_SIZE, _WARM_UP_NESTED = 5, 0.3


@dataclass(frozen=True)
class WarmUp:
    """What is asked of the first epochs' trees besides their size."""

    no_constants: bool = False
    no_reuse: bool = False  # of a leaf, while there are others
    set_shapes: bool = False  # chance, not the model, shapes a tree of two operators


@dataclass(frozen=True)
class Explored:
    """R trees. A problem's stand together, smallest first."""

    rows: Array  # [R] each one's problem in the batch
    trees: Array  # [R, T]
    logp: Array  # [R, T, V] each step's, and -inf for what was ruled out


def size_masks(is_operator: Array, sizes: Array) -> tuple[Array, Array]:
    """Each [R, T]: whether an operator, and a leaf, may stand at each position of these trees."""
    position = np.arange(is_operator.shape[1])
    operators = is_operator.cumsum(1) - is_operator
    last = position == sizes[:, None] - 1
    return operators < sizes[:, None] // 2, (position - operators < operators) | last


def within_sizes(trees: Array, symbols: Symbols, count: int) -> Array:
    """[R, T, count] the symbols that keep each tree at the size it has. Padding allows them all."""
    sizes = np.count_nonzero(trees, axis=1)
    allowed = _by_class(
        *size_masks((trees != END) & (trees < symbols.first_leaf), sizes), symbols, count
    )
    return allowed | ~length_mask(sizes, trees.shape[1])[..., None]


@torch.no_grad()
def explore(
    head: Head[Any],
    memory: Memory,
    space: Space,
    ids: Array,
    warm_up: WarmUp,
    dice: np.random.Generator,
    *,
    greedy: bool,
) -> Explored:
    """A tree of each size for each of the examples `ids`, which `memory` encodes."""
    device, symbols = memory.states.device, space.symbols
    counts = space.size_counts[ids]
    rows = np.repeat(np.arange(len(ids)), counts)
    sizes = space.shortest[ids][rows] + 2 * (
        np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    )
    trees = np.full((len(rows), sizes.max()), END, SYMBOL)
    nested = dice.random(len(rows)) < _WARM_UP_NESTED
    state, live = head.start(memory, on_device(rows, device)), np.arange(len(rows))
    for position in range(sizes.max()):
        step = head.step(state)
        own, written = step.logp.cpu().numpy().astype(np.float64), trees[live, : position + 1]
        if not position:
            logp = np.zeros((*trees.shape, own.shape[1]))
        masks = size_masks((written != END) & (written < symbols.first_leaf), sizes[live])
        operator, leaf = (mask[:, -1] for mask in masks)
        if warm_up.set_shapes and position == 1:
            free = sizes[live] != _WARM_UP_SIZE
            operator, leaf = operator & (free | nested[live]), leaf & (free | ~nested[live])
        allowed = _by_class(operator, leaf, symbols, own.shape[1]) & (own != -np.inf)
        if np.isnan(own).any() or not allowed.any(1).all():
            raise MwpbenchError("the model's scores are not finite; lower train.learning_rate")
        own[~_narrowed(allowed, written, symbols, warm_up)] = -np.inf
        logp[live, position] = own
        trees[live, position] = (own if greedy else own + dice.gumbel(size=own.shape)).argmax(1)
        longer = np.flatnonzero(sizes[live] > position + 1)
        if not len(longer):
            break
        if len(longer) < len(live):
            live, picked = live[longer], on_device(longer, device)
            state, step = state.select(picked), step.select(picked)
        state = head.advance(state, step, on_device(trees[live, position].astype(np.int64), device))
    return Explored(rows, trees, logp)


def _by_class(operator: Array, leaf: Array, symbols: Symbols, count: int) -> Array:
    ids = np.arange(count)
    return np.where(ids < symbols.first_leaf, operator[..., None], leaf[..., None]) & (ids != END)


def _narrowed(allowed: Array, written: Array, symbols: Symbols, warm_up: WarmUp) -> Array:
    """A rule gives way where it would leave no symbol."""
    ids, rules = np.arange(allowed.shape[1]), []
    if warm_up.no_constants:
        rules.append((ids < symbols.first_leaf) | (ids >= symbols.first_slot))
    if warm_up.no_reuse:
        rules.append((ids < symbols.first_leaf) | (written[..., None] != ids).all(1))
    for rule in rules:
        allowed = np.where((allowed & rule).any(1, keepdims=True), allowed & rule, allowed)
    return allowed
