"""Writing trees of set sizes with the deductive decoder, for REINFORCE, MAPO and LBF."""

from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from mwpbaselines.backbones.exploring import NOT_FINITE, Explored, TreeRequest
from mwpbaselines.backbones.heads.moves import FIRST_LEAF, Moves, MoveTable
from mwpbaselines.backbones.interface import Memory, Stepper
from mwpbaselines.inputs import END, SYMBOL, Array, on_device
from mwpbench import MwpbenchError


@torch.no_grad()
def explore_moves(
    head: Stepper[Any], moves: Moves, memory: Memory, request: TreeRequest
) -> Explored:
    """Write the requested trees, masking at each step the moves that would miss the size.

    A symbol's probability is that of all the moves which have it in the same role.
    """
    symbols, device, counts = request.symbols, memory.states.device, request.sizes // 2
    places = FIRST_LEAF + len(symbols.constants) + memory.number_mask.shape[1]
    table, shift = moves.table(places), symbols.first_leaf - FIRST_LEAF
    roles = table.operator, table.left + shift, table.right + shift
    spelling = np.stack([role[:, None] == np.arange(places + shift) for role in roles], 1)
    written = np.full((len(counts), max(1, counts.max())), END)
    shares = np.zeros((*written.shape, *spelling.shape[1:]))
    used = np.zeros((len(counts), places), bool)
    state, live = head.start(memory, on_device(request.rows, device)), np.arange(len(counts))
    for at in range(written.shape[1]):
        step = head.step(state)
        scores = step.logp.cpu().numpy().astype(np.float64)
        allowed = moves.allowed(places, state.depth, on_device(counts[live] - at, device))
        allowed = allowed.cpu().numpy() & (scores != -np.inf)
        if np.isnan(scores).any() or not allowed.any(1).all():
            raise MwpbenchError(NOT_FINITE)
        scores[~_warm_up_mask(allowed, used[live], table, request)] = -np.inf
        shares[live, at] = np.tensordot(softmax(scores, 1), spelling, 1)
        noise = 0 if request.greedy else request.rng.gumbel(size=scores.shape)
        written[live, at] = chosen = (scores + noise).argmax(1)
        used[live, table.low[chosen]] = used[live, table.high[chosen]] = True
        if not len(longer := np.flatnonzero(counts[live] > at + 1)):
            break
        live, picked = live[longer], on_device(longer, device)
        state = head.advance(state.select(picked), step, on_device(chosen[longer], device))

    trees = np.full((len(counts), request.sizes.max()), END, SYMBOL)
    found = np.ones((*trees.shape, places + shift))
    for row, nodes in enumerate(map(moves.read, written.tolist())):
        trees[row, : len(nodes)], steps, role = zip(*nodes, strict=True)
        found[row, : len(nodes)] = shares[row, steps, role]
    ids = np.arange(found.shape[2])
    same_kind = symbols.is_operator(ids) == symbols.is_operator(trees)[..., None]
    with np.errstate(divide="ignore"):
        return Explored(request.rows, trees, np.log(found * (same_kind & (ids != END))))


def _warm_up_mask(allowed: Array, used: Array, table: MoveTable, request: TreeRequest) -> Array:
    """Narrow `allowed` [R, M] by the warm-up rules, skipping a rule that would leave no move."""
    place, rules = np.arange(used.shape[1]), []
    if request.no_constants:
        fine = (place < FIRST_LEAF) | (place >= FIRST_LEAF + len(request.symbols.constants))
        rules.append(fine[table.low] & fine[table.high])
    if request.no_reuse:
        fine = (place < FIRST_LEAF) | ~used
        rules.append(fine[:, table.low] & fine[:, table.high] & (table.low != table.high))
    for rule in rules:
        allowed = np.where((allowed & rule).any(1, keepdims=True), allowed & rule, allowed)
    return allowed
