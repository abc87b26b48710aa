"""Writing trees of set sizes in pre-order: how REINFORCE, MAPO and LBF explore."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from mwpbaselines.backbones.interface import Memory, Stepper
from mwpbaselines.inputs import END, SYMBOL, Array, Symbols, length_mask, on_device
from mwpbench import MwpbenchError

NOT_FINITE = "the model's scores are not finite; lower train.learning_rate"
_TWO_OPERATORS = 5  # symbols in such a tree
_NESTED_LEFT = 0.3  # the share of those that `set_shapes` gives an operator as the left child


@dataclass(frozen=True)
class TreeRequest:
    """R trees for a head to write, and the warm-up rules that hold in the first epochs."""

    symbols: Symbols
    rows: Array  # [R] each tree's problem in the batch
    sizes: Array  # [R] how many symbols it must have
    rng: np.random.Generator
    greedy: bool = False  # take the likeliest symbol at each step, rather than sample
    no_constants: bool = False
    no_reuse: bool = False  # repeat no leaf while another is unused
    set_shapes: bool = False  # pick the shape of a two-operator tree at random


@dataclass(frozen=True)
class Explored:
    """The R trees that a head wrote for a TreeRequest, in pre-order."""

    rows: Array  # [R] each one's problem in the batch
    trees: Array  # [R, T]
    logp: Array  # [R, T, V] each position's log-probabilities, and -inf for masked symbols


def size_masks(is_operator: Array, sizes: Array) -> tuple[Array, Array]:
    """Mask where an operator, and where a leaf, keeps each tree at its size; each is [R, T]."""
    position = np.arange(is_operator.shape[1])
    operators = is_operator.cumsum(1) - is_operator
    last = position == sizes[:, None] - 1
    return operators < sizes[:, None] // 2, (position - operators < operators) | last


def within_sizes(trees: Array, symbols: Symbols, count: int) -> Array:
    """Mask the symbols [R, T, count] that keep each tree at its size. Padding allows them all."""
    sizes = np.count_nonzero(trees, axis=1)
    allowed = _symbol_mask(*size_masks(symbols.is_operator(trees), sizes), symbols, count)
    return allowed | ~length_mask(sizes, trees.shape[1])[..., None]


@torch.no_grad()
def write_trees(head: Stepper[Any], memory: Memory, request: TreeRequest) -> Explored:
    """Write the requested trees, masking at each step the symbols that would miss the size."""
    device, symbols = memory.states.device, request.symbols
    rows, sizes, rng = request.rows, request.sizes, request.rng
    trees = np.full((len(rows), sizes.max()), END, SYMBOL)
    nested = rng.random(len(rows)) < _NESTED_LEFT
    state, live = head.start(memory, on_device(rows, device)), np.arange(len(rows))
    for position in range(sizes.max()):
        step = head.step(state)
        scores, written = step.logp.cpu().numpy().astype(np.float64), trees[live, : position + 1]
        if not position:
            logp = np.zeros((*trees.shape, scores.shape[1]))
        masks = size_masks(symbols.is_operator(written), sizes[live])
        operator, leaf = (mask[:, -1] for mask in masks)
        if request.set_shapes and position == 1:
            free = sizes[live] != _TWO_OPERATORS
            operator, leaf = operator & (free | nested[live]), leaf & (free | ~nested[live])
        allowed = _symbol_mask(operator, leaf, symbols, scores.shape[1]) & (scores != -np.inf)
        if np.isnan(scores).any() or not allowed.any(1).all():
            raise MwpbenchError(NOT_FINITE)
        scores[~_warm_up_mask(allowed, written, request)] = -np.inf
        logp[live, position] = scores
        noise = 0 if request.greedy else rng.gumbel(size=scores.shape)
        trees[live, position] = (scores + noise).argmax(1)
        longer = np.flatnonzero(sizes[live] > position + 1)
        if not len(longer):
            break
        if len(longer) < len(live):
            live, picked = live[longer], on_device(longer, device)
            state, step = state.select(picked), step.select(picked)
        state = head.advance(state, step, on_device(trees[live, position].astype(np.int64), device))
    return Explored(rows, trees, logp)


def _symbol_mask(operator: Array, leaf: Array, symbols: Symbols, count: int) -> Array:
    ids = np.arange(count)
    return np.where(ids < symbols.first_leaf, operator[..., None], leaf[..., None]) & (ids != END)


def _warm_up_mask(allowed: Array, written: Array, request: TreeRequest) -> Array:
    """Narrow `allowed` [R, V] by the warm-up rules, skipping a rule that would leave no symbol."""
    symbols, ids, rules = request.symbols, np.arange(allowed.shape[1]), []
    if request.no_constants:
        rules.append((ids < symbols.first_leaf) | (ids >= symbols.first_slot))
    if request.no_reuse:
        rules.append((ids < symbols.first_leaf) | (written[..., None] != ids).all(1))
    for rule in rules:
        allowed = np.where((allowed & rule).any(1, keepdims=True), allowed & rule, allowed)
    return allowed
