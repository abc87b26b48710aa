"""The decoder of DeductReasoner (Jie, Li and Lu, 2022), which builds an expression bottom-up."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.exploring import Explored, TreeRequest
from mwpbaselines.backbones.heads.base import Head
from mwpbaselines.backbones.heads.move_exploring import explore_moves
from mwpbaselines.backbones.heads.move_scoring import MoveScorer
from mwpbaselines.backbones.heads.moves import FIRST_LEAF, Moves
from mwpbaselines.backbones.interface import Forced, Memory, OperatorHook, State, Step
from mwpbaselines.backbones.layers import softmax_within
from mwpbaselines.inputs import END, SYMBOL, Array, Symbols, Targets, length_mask, on_device
from mwpbaselines.settings.neural import ModelSettings


@dataclass(frozen=True)
class PoolState(State):
    """R partial derivations."""

    memory: Memory
    leaves: Tensor  # [R, L, h] the constants and the numbers
    stack: Tensor  # [R, ·, h] the top first, and at least two deep
    depth: Tensor  # [R] how many of those are results
    latest: Tensor  # [R, h] the last result, or at first the whole problem


@dataclass(frozen=True)
class ForcedMoves(Forced):
    """Distributions over moves, [R, moves, M], in place of symbols."""

    depths: Tensor  # [R, moves] of the stack before each
    moves: Moves = field(compare=False)

    def within(self, allowed: Tensor) -> "ForcedMoves":
        """Renormalise over the moves that keep each tree's size, with the leaves of `allowed`."""
        leaves = allowed.any(1)[:, self.moves.symbols.first_leaf :]
        places = int((self.logp.shape[2] / len(self.moves.forms)) ** 0.5)
        table, device = self.moves.table(places), allowed.device
        usable = nn.functional.pad(leaves, (FIRST_LEAF, 0), value=True)
        usable = nn.functional.pad(usable, (0, places - usable.shape[1]))
        is_bare = on_device(table.is_bare, device)[self.symbols[:, :1]]
        left = self.mask.flip(1).cumsum(1).flip(1).masked_fill(is_bare, 0)
        fits = self.moves.allowed(places, self.depths, left)
        for place in table.low, table.high:
            fits = fits & usable[:, None, on_device(place, device)]
        logp = self.logp.masked_fill(~fits & self.mask[..., None], -torch.inf).log_softmax(-1)
        return replace(self, logp=logp)


class DeductiveHead(Head[PoolState]):
    """Takes one softmax over all the legal moves at each step. Its "symbols" are move ids."""

    def __init__(self, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__()
        h = settings.hidden
        self.moves = Moves(symbols)
        self.constants = nn.Parameter(0.3 * torch.randn(len(symbols.constants), h))
        self.one = nn.Parameter(0.3 * torch.randn(h))
        self.scorer = MoveScorer(self.moves, h, settings.dropout)
        self.rationalise = nn.GRUCell(h, h)

    @property
    def operator_table(self) -> Tensor:
        return self.scorer.operator_table

    def most_steps(self, max_symbols: int) -> int:
        return max(1, (max_symbols - 1) // 2)

    def floats_a_step(self, memory: Memory) -> int:
        places = FIRST_LEAF + len(self.constants) + memory.number_mask.shape[1]
        return max(places**2 * len(self.moves.forms), memory.mask.shape[1]) * len(self.one)

    def serialise(self, targets: Targets) -> Targets:
        return self.moves.serialise(targets)

    def in_pre_order(self, written: Tensor) -> Tensor:
        trees = np.full(written.shape, END)
        for tree, moves in zip(trees, written.tolist(), strict=True):
            if len(nodes := self.moves.read(moves)) <= len(tree):
                tree[: len(nodes)] = [symbol for symbol, _, _ in nodes]
        return on_device(trees, written.device)

    def respelled(self, trees: Array) -> Array:
        moves = self._moves_of(trees, np.arange(len(trees)), torch.device("cpu")).symbols
        padded = nn.functional.pad(moves, (0, trees.shape[1] - moves.shape[1]))
        return self.in_pre_order(padded).numpy().astype(SYMBOL)

    def start(self, memory: Memory, rows: Tensor) -> PoolState:
        constants = self.constants.expand(len(memory.states), -1, -1)
        leaves = torch.cat([constants, memory.numbers], 1).index_select(0, rows)
        stack, depth = self.one.expand(len(rows), 2, -1), torch.zeros_like(rows)
        return PoolState(rows, depth > 0, memory, leaves, stack, depth, memory.root[rows])

    def step(self, state: PoolState, hook: OperatorHook | None = None) -> Step:
        memory, rows, pool = state.memory, state.rows, _pool(state)
        likeness = torch.bmm(memory.states[rows], state.latest[..., None])[..., 0]
        attention = softmax_within(likeness / len(self.one) ** 0.5, memory.mask[rows])
        table = self.operator_table
        tables = (
            hook(rows, state.latest, attention, table) if hook else table.expand(len(rows), -1, -1)
        )
        real = nn.functional.pad(
            memory.number_mask[rows], (pool.shape[1] - memory.number_mask.shape[1], 0), value=True
        )
        moves = self.moves.table(pool.shape[1])
        legal = (
            self.moves.allowed(pool.shape[1], state.depth)
            & real[:, on_device(moves.high, rows.device)]
        )
        # Without a leaf nothing is legal. Such a row gets padding, which writes no tree.
        legal[:, END] = ~legal.any(1)
        logits = self.scorer(pool, tables, legal)
        return Step(logits.log_softmax(-1), attention, state.latest, ())

    def advance(self, state: PoolState, step: Step, symbols: Tensor) -> PoolState:
        pool = _pool(state)
        table = self.moves.table(pool.shape[1])
        low, high, form, pops, stops = (
            on_device(column, pool.device)[symbols]
            for column in (table.low, table.high, table.form, table.pops, table.stops)
        )
        result = self.scorer.result(pool, low, high, form)
        width = state.stack.shape[1]
        kept = (pops[:, None] + torch.arange(width, device=pool.device)).clamp(max=width - 1)
        entries = torch.cat([state.stack.take_along_dim(kept[..., None], 1), state.leaves], 1)
        hidden = result[:, None].expand_as(entries)
        entries = self.rationalise(entries.flatten(0, 1), hidden.flatten(0, 1)).view_as(entries)
        return replace(
            state,
            done=stops | (symbols == END),
            leaves=entries[:, width:],
            stack=torch.cat([result[:, None], entries[:, :width]], 1),
            depth=(state.depth - pops).clamp(min=0) + 1,
            latest=result,
        )

    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        logp, depths, _ = self._follow(memory, targets, hook)
        mask = on_device(length_mask(targets.lengths, logp.shape[1]), logp.device)
        return ForcedMoves(logp, logp, targets.symbols, mask, depths, self.moves)

    def explore_trees(self, memory: Memory, request: TreeRequest) -> Explored:
        return explore_moves(self, self.moves, memory, request)

    def summed_probabilities(self, memory: Memory, rows: Array, trees: Array) -> Array:
        """Give each of a tree's symbols the mean probability of its moves."""
        forced = self.force(memory, self._moves_of(trees, rows, memory.states.device))
        means = (forced.chosen.exp() * forced.mask).sum(1) / forced.mask.sum(1)
        return means.cpu().numpy() * np.count_nonzero(trees, axis=1)

    @torch.no_grad()
    def attention_along(
        self, memory: Memory, symbols: Tensor, lengths: Array, hook: OperatorHook | None
    ) -> Tensor:
        """Give each symbol the attention of the move that wrote it."""
        found = memory.root.new_zeros(len(symbols), lengths.max(), memory.mask.shape[1])
        if len(rows := np.flatnonzero(lengths)):
            targets = self._moves_of(symbols.cpu().numpy()[rows], rows, symbols.device)
            by_move = self._follow(memory, targets, hook)[2]
            for row, attention, moves in zip(rows, by_move, targets.symbols.tolist(), strict=True):
                found[row, : lengths[row]] = attention[[at for _, at, _ in self.moves.read(moves)]]
        return found

    def _moves_of(self, trees: Array, rows: Array, device: torch.device) -> Targets:
        return self.serialise(Targets.of(trees, rows, self.moves.symbols, device))

    def _follow(self, memory: Memory, targets: Targets, hook: OperatorHook | None) -> list[Tensor]:
        """Step along the moves; return their distributions, depths and attention, [R, moves, …]."""
        device, live = memory.states.device, np.arange(len(targets.rows))
        state, steps = self.start(memory, on_device(targets.rows, device)), []
        for at in range(targets.lengths.max()):
            step, index = self.step(state, hook), on_device(live, device)
            found = step.logp, state.depth, step.attention
            steps.append(
                [
                    x.new_zeros(len(targets.rows), *x.shape[1:]).index_copy(0, index, x)
                    for x in found
                ]
            )
            if len(longer := np.flatnonzero(targets.lengths[live] > at + 1)):
                live, picked = live[longer], on_device(longer, device)
                state = self.advance(state.select(picked), step, targets.symbols[index[picked], at])
        return [torch.stack(column, 1) for column in zip(*steps, strict=True)]


def _pool(state: PoolState) -> Tensor:
    return torch.cat([state.stack[:, :2].flip(1), state.leaves], 1)
