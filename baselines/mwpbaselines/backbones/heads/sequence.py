"""What the recurrent decoders share. They write from a fixed set of symbols, and close with END."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.base import Head, operator_logits
from mwpbaselines.backbones.interface import Forced, Memory, OperatorHook, State, Step
from mwpbaselines.inputs import END, Symbols, Targets, length_mask, on_device
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings


@dataclass(frozen=True)
class SequenceState(State):
    """R partial sequences."""

    memory: Memory
    previous: Tensor  # [R] the last symbol; END also stands for the start
    recurrent: Tensor  # [R, layers, ·]


@dataclass(frozen=True)
class DecoderOutput:
    """What a recurrent decoder gives for t input symbols."""

    features: Tensor  # [R, t, h] for the output layer
    attention: Tensor  # [R, t, n]
    hidden: Tensor  # [R, t, h]
    recurrent: Tensor  # [R, layers, ·] after the last


class SequenceHead(Head[SequenceState]):
    """A decoder that starts from `memory.extras["recurrent"]`. A subclass is its recurrence."""

    closing_symbols = 1

    def __init__(self, symbols: Symbols, settings: ModelSettings, teacher_forcing: float) -> None:
        super().__init__()
        size = symbols.first_slot + symbols.slots
        self.symbols = symbols
        self.teacher_forcing = teacher_forcing
        self.dropout = Dropout(settings.dropout)
        self.embedding = nn.Embedding(size, settings.embedding)
        self.combine = nn.Linear(2 * settings.hidden, settings.hidden)
        self.output = nn.Linear(settings.hidden, size)

    @abstractmethod
    def _run(self, state: SequenceState, inputs: Tensor) -> DecoderOutput:
        """Run the decoder from `state` over the embedded symbols `inputs` [R, t, e]."""

    @property
    def operator_table(self) -> Tensor:
        return self.output.weight[1 : self.symbols.first_leaf]

    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        state, symbols, mask = self._begin(memory, targets)
        inputs = nn.functional.pad(targets.symbols, (1, 0), value=END)
        output = self._run(state, self.dropout(self.embedding(inputs)))
        real = np.flatnonzero(length_mask(targets.lengths + 1, symbols.shape[1]))
        logits = self._logits(state, output, hook, on_device(real, symbols.device))
        return Forced(logits.log_softmax(-1), logits, symbols, mask)

    def loss(
        self,
        memory: Memory,
        targets: Targets,
        weights: Tensor | None = None,
        hook: OperatorHook | None = None,
    ) -> Tensor:
        """Compute cross-entropy. Without teacher forcing, a batch is fed its greedy symbols."""
        if not self.training or float(torch.rand(())) < self.teacher_forcing:
            return super().loss(memory, targets, weights, hook)
        state, symbols, mask = self._begin(memory, targets)
        steps = []
        for _ in range(symbols.shape[1]):
            step = self.step(state, hook)
            state = self.advance(state, step, step.logp.argmax(-1))
            steps.append(step.logp)
        logp = torch.stack(steps, 1)
        return Forced(logp, logp, symbols, mask).cross_entropy(weights, self.smoothing)

    def start(self, memory: Memory, rows: Tensor) -> SequenceState:
        recurrent = memory.extras["recurrent"].index_select(0, rows)
        done = torch.zeros_like(rows, dtype=torch.bool)
        return SequenceState(rows, done, memory, torch.full_like(rows, END), recurrent)

    def step(self, state: SequenceState, hook: OperatorHook | None = None) -> Step:
        output = self._run(state, self.dropout(self.embedding(state.previous[:, None])))
        every = torch.arange(len(state.rows), device=state.rows.device)
        logp = self._logits(state, output, hook, every)[:, 0].log_softmax(-1)
        return Step(logp, output.attention[:, 0], output.hidden[:, 0], (output.recurrent,))

    def advance(self, state: SequenceState, step: Step, symbols: Tensor) -> SequenceState:
        return replace(state, done=symbols == END, previous=symbols, recurrent=step.pending[0])

    def grammatical(self, logp: Tensor, written: Tensor) -> Tensor:
        first_leaf = self.symbols.first_leaf
        operands = torch.where(written >= first_leaf, 1, -1).masked_fill(written == END, 0).sum(1)
        operator, leaf = self._may_follow(operands[:, None])
        ids = torch.arange(logp.shape[1], device=logp.device)
        allowed = torch.where(ids < first_leaf, operator, leaf)
        allowed[:, END] = operands == 1
        return logp.masked_fill(~allowed, -torch.inf).log_softmax(-1)

    def _may_follow(self, operands: Tensor) -> tuple[Tensor, Tensor]:
        """Whether an operator, and a leaf, may come next, given the leaves minus the operators."""
        return operands < 1, operands < 1

    def _begin(self, memory: Memory, targets: Targets) -> tuple[SequenceState, Tensor, Tensor]:
        """Return the first state, the target symbols with END appended, and their mask."""
        device = memory.states.device
        symbols = nn.functional.pad(targets.symbols, (0, 1), value=END)
        mask = on_device(length_mask(targets.lengths + 1, symbols.shape[1]), device)
        return self.start(memory, on_device(targets.rows, device)), symbols, mask

    def _logits(
        self, state: SequenceState, output: DecoderOutput, hook: OperatorHook | None, real: Tensor
    ) -> Tensor:
        """Score all symbols, [R, t, V]. The hook runs only on the flattened steps in `real`."""
        logits = self.output(output.features)
        if hook:
            features, attention, hidden = (
                x.flatten(0, 1).index_select(0, real)
                for x in (output.features, output.attention, output.hidden)
            )
            step, row = real % logits.shape[1], real // logits.shape[1]
            operators = slice(1, self.symbols.first_leaf)
            tables = hook(state.rows[row], hidden, attention, self.operator_table)
            logits[row, step, operators] = operator_logits(
                features, tables, self.output.bias[operators]
            )
        # This pads the mask, or cuts it where a problem has more numbers than any in training.
        numbers = state.memory.number_mask[state.rows]
        numbers = nn.functional.pad(numbers, (0, self.symbols.slots - numbers.shape[1]))
        allowed = nn.functional.pad(numbers, (self.symbols.first_slot, 0), value=True)
        return logits.masked_fill(~allowed[:, None], -torch.inf)
