"""The interface of a decoder: everything that training, decoding and searching ask of one."""

import math
from abc import abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.exploring import Explored, TreeRequest, write_trees
from mwpbaselines.backbones.interface import Forced, Memory, OperatorHook, StateT, Stepper
from mwpbaselines.backbones.pieces import in_pieces
from mwpbaselines.backbones.replaying import sum_over_prefixes, trace_attention
from mwpbaselines.inputs import Array, Targets

# In steps × `floats_a_step`. A piece holds several floats for each, or 2 to 5 GiB.
_LARGEST_PIECE = 2**27


class Head(nn.Module, Stepper[StateT]):
    """A decoder. `force` must give what `start`, `step` and `advance` would, only faster.

    Beam search and the losses accept any order of symbols. The last three methods step in
    pre-order, so a backbone's first head overrides them if it builds trees in another way.
    """

    # How many symbols, such as END, it writes after the expression.
    closing_symbols: ClassVar[int] = 0
    # Whether a method should give it an operator hook.
    takes_hook: ClassVar[bool] = True
    # How many times finer than usual to divide its work. See `Backbone.use_less_memory`.
    division = 1
    # The label smoothing of its loss, which is set from `model.label_smoothing`.
    smoothing = 0.0

    @property
    @abstractmethod
    def operator_table(self) -> Tensor:
        """The vectors that operators are scored with, [C, d]."""

    @abstractmethod
    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        """Score whole expressions at once by teacher forcing, in the order of `serialise`."""

    def force_in_pieces(
        self, memory: Memory, targets: Targets, hook: OperatorHook | None = None
    ) -> Forced:
        """Do as `force` does, but on a GPU with only so many targets' attention held at once."""
        pieces = self.pieces_for(memory, int(targets.lengths.sum()))
        if pieces == 1:
            return self.force(memory, targets, hook)

        def work(picked: Array) -> Forced:
            return self.force(memory, targets.select(picked, targets.rows[picked]), hook)

        return in_pieces(work, targets.lengths, pieces, memory.states.device)

    def pieces_for(self, memory: Memory, steps: int) -> int:
        """How many pieces to divide this many steps into, so that one fits a GPU's memory."""
        size = steps * self.floats_a_step(memory)
        return self.division * (1 if memory.states.is_cpu else math.ceil(size / _LARGEST_PIECE))

    def floats_a_step(self, memory: Memory) -> int:
        """The size of the largest tensor that one step of one expression makes."""
        return memory.states[0].numel()

    def most_steps(self, max_symbols: int) -> int:
        """How many steps an expression of this many symbols may take."""
        return max_symbols + self.closing_symbols

    def respelled(self, trees: Array) -> Array:
        """Rewrite trees [R, T] as this head would, so that those it cannot tell apart are equal."""
        return trees

    def serialise(self, targets: Targets) -> Targets:
        """Convert trees from pre-order to the order that this head writes them in."""
        return targets

    def in_pre_order(self, written: Tensor) -> Tensor:
        """Convert what this head wrote, [R, T] and padded with END, back to pre-order."""
        return written

    def grammatical(self, logp: Tensor, written: Tensor) -> Tensor:
        """Renormalise a step's `logp` over the symbols that can validly follow `written`."""
        return logp

    def loss(
        self,
        memory: Memory,
        targets: Targets,
        weights: Tensor | None = None,
        hook: OperatorHook | None = None,
    ) -> Tensor:
        return self.force_in_pieces(memory, targets, hook).cross_entropy(weights, self.smoothing)

    def explore_trees(self, memory: Memory, request: TreeRequest) -> Explored:
        """Write trees of set sizes, for a method that learns from answers alone."""
        return write_trees(self, memory, request)

    def summed_probabilities(self, memory: Memory, rows: Array, trees: Array) -> Array:
        """Sum the symbols' probabilities in each tree [R, T], sorted by problem and then by ids."""
        return sum_over_prefixes(self, memory, rows, trees)

    def attention_along(
        self, memory: Memory, symbols: Tensor, lengths: Array, hook: OperatorHook | None
    ) -> Tensor:
        """Return the attention [B, T, n] at the first `lengths` of each problem's `symbols`."""
        return trace_attention(self, memory, symbols, lengths, hook)


def operator_logits(features: Tensor, tables: Tensor, bias: Tensor) -> Tensor:
    """Score the operators, [R, C], from features [R, d] and their table: [C, d] or [R, C, d]."""
    if tables.dim() == 2:
        return nn.functional.linear(features, tables, bias)
    return torch.bmm(tables, features[..., None])[..., 0] + bias
