"""The values that pass between encoders, heads and methods, and two interfaces over them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, Self, TypeAlias, TypeVar

import torch
from torch import Tensor, nn

from mwpbaselines.inputs import END, Batch

# Adjusts the operators' vectors at each decoding step, just before they are scored. It maps
# (rows [R], hidden [R, h], attention [R, n], operator table [C, d]) to tables [R, C, d].
OperatorHook: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Memory:
    """An encoded batch, which the heads decode from. Every tensor's first axis is B."""

    states: Tensor  # [B, n, h]
    mask: Tensor  # [B, n]
    number_positions: Tensor  # [B, K]
    number_mask: Tensor  # [B, K]
    root: Tensor  # [B, h] the whole problem
    extras: Mapping[str, Tensor]  # whatever else a head or an enhancer needs

    @classmethod
    def of(cls, batch: Batch, states: Tensor, root: Tensor, **extras: Tensor) -> Self:
        return cls(states, batch.mask, batch.number_positions, batch.number_mask, root, extras)

    @property
    def numbers(self) -> Tensor:
        """The states at the text's numbers, [B, K, h]."""
        return self.states.gather(1, self.number_index)

    @property
    def number_index(self) -> Tensor:
        return self.number_positions[..., None].expand(-1, -1, self.states.shape[2])

    def select(self, rows: Tensor) -> "Memory":
        extras = {name: tensor.index_select(0, rows) for name, tensor in self.extras.items()}
        return replace(_selected(self, rows), extras=extras)


@dataclass(frozen=True)
class State:
    """R partial expressions. A head adds fields: `select` indexes tensors, and shares the rest."""

    rows: Tensor  # [R] each one's problem
    done: Tensor  # [R]

    def select(self, picked: Tensor) -> Self:
        return _selected(self, picked)


@dataclass(frozen=True)
class Step:
    """A head's prediction of the next symbol of R expressions."""

    logp: Tensor  # [R, V] normalised
    attention: Tensor  # [R, n]
    hidden: Tensor  # [R, h]
    pending: tuple[Tensor, ...]  # each [R, …]: what `advance` needs of this step's work

    def select(self, picked: Tensor) -> "Step":
        pending = tuple(tensor.index_select(0, picked) for tensor in self.pending)
        return replace(_selected(self, picked), pending=pending)


@dataclass(frozen=True)
class Forced:
    """The result of teacher forcing: a head's distributions along R given expressions."""

    logp: Tensor  # [R, T, V]; -inf for a symbol that the problem lacks or the head rules out
    logits: Tensor  # [R, T, V] before normalising
    symbols: Tensor  # [R, T]
    mask: Tensor  # [R, T] true on real steps

    @property
    def chosen(self) -> Tensor:
        """The log-probability of each given symbol, [R, T], and 0 on padding."""
        return self.logp.gather(-1, self.symbols[..., None])[..., 0].masked_fill(~self.mask, 0)

    def within(self, allowed: Tensor) -> "Forced":
        """Renormalise each step over the `allowed` symbols [R, T, V], cut or padded to fit.

        END's step is left out, since a mask that fixes the size leaves no choice there.
        """
        _, steps, size = self.logp.shape
        fit = 0, size - allowed.shape[2], 0, steps - allowed.shape[1]
        free = self.mask & (self.symbols != END)
        ruled_out = ~nn.functional.pad(allowed, fit) & free[..., None]
        logp = self.logp.masked_fill(ruled_out, -torch.inf).log_softmax(-1)
        return replace(self, logp=logp, mask=free)

    def mean(self, values: Tensor, weights: Tensor | None = None) -> Tensor:
        """Average `values` [R, T] over the real steps, with a weight for each expression."""
        counted = self.mask if weights is None else self.mask * weights[:, None]
        return (values * counted).sum() / counted.sum()

    def smoothed(self, share: float) -> Tensor:
        """Return `chosen`, with a share of each label spread evenly over the possible symbols."""
        if not share:
            return self.chosen
        possible = self.logp.isfinite() & self.mask[..., None]
        spread = self.logp.masked_fill(~possible, 0).sum(-1) / possible.sum(-1).clamp(min=1)
        return (1 - share) * self.chosen + share * spread

    def cross_entropy(self, weights: Tensor | None = None, smoothing: float = 0) -> Tensor:
        return -self.mean(self.smoothed(smoothing), weights)


StateT = TypeVar("StateT", bound=State)


class Stepper(ABC, Generic[StateT]):
    """Writes many expressions at once, a symbol per step. It is the stepping half of a Head."""

    @abstractmethod
    def start(self, memory: Memory, rows: Tensor) -> StateT:
        """Begin an empty expression for each of the problems `rows`."""

    @abstractmethod
    def step(self, state: StateT, hook: OperatorHook | None = None) -> Step:
        """Predict each expression's next symbol, without appending it."""

    @abstractmethod
    def advance(self, state: StateT, step: Step, symbols: Tensor) -> StateT:
        """Append `symbols` [R]. No expression may be done already."""


class Enhancer(nn.Module, ABC):
    """A module that a method adds to any backbone. It acts between `encode` and `finalize`."""

    @abstractmethod
    def forward(self, batch: Batch, memory: Memory, words: Tensor, operators: Tensor) -> Memory:
        """Return a changed memory, given the word table and the first head's operator table."""

    @abstractmethod
    def operator_hook(self, memory: Memory, head: int) -> OperatorHook | None:
        """Return the hook for the steps of `backbone.heads[head]`, if it should have one."""


def _selected(record: Any, index: Tensor) -> Any:
    values = {entry.name: getattr(record, entry.name) for entry in fields(record)}
    tensors = {name: value for name, value in values.items() if isinstance(value, Tensor)}
    return replace(record, **{name: t.index_select(0, index) for name, t in tensors.items()})
