"""An LSTM decoder with Luong's general attention, which writes prefix notation and then END."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.interface import (
    Forced,
    Head,
    Memory,
    OperatorHook,
    State,
    Step,
    operator_logits,
)
from mwpbaselines.backbones.layers import Dropout, attend
from mwpbaselines.batch import length_mask, on_device
from mwpbaselines.settings import ModelSettings
from mwpbaselines.symbols import END, Symbols
from mwpbaselines.targets import Targets


@dataclass(frozen=True)
class SequenceState(State):
    memory: Memory
    previous: Tensor  # [R] the last symbol; END also stands for the start
    hidden: Tensor  # [R, layers, h]
    cell: Tensor  # [R, layers, h]


class SequenceHead(Head[SequenceState]):
    """It starts from `memory.extras["hidden"]` and `["cell"]`, each [B, layers, h]."""

    closing_symbols = 1

    def __init__(self, symbols: Symbols, settings: ModelSettings, teacher_forcing: float) -> None:
        super().__init__()
        e, h, size = settings.embedding, settings.hidden, symbols.first_slot + symbols.slots
        self.symbols = symbols
        self.teacher_forcing = teacher_forcing
        self.dropout = Dropout(settings.dropout)
        self.embedding = nn.Embedding(size, e)
        between_layers = settings.dropout if settings.layers > 1 else 0
        self.rnn = nn.LSTM(e, h, settings.layers, dropout=between_layers, batch_first=True)
        self.query = nn.Linear(h, h, bias=False)
        self.combine = nn.Linear(2 * h, h)
        self.output = nn.Linear(h, size)

    @property
    def operator_table(self) -> Tensor:
        return self.output.weight[1 : self.symbols.first_leaf]

    def force(self, memory: Memory, targets: Targets, hook: OperatorHook | None = None) -> Forced:
        state, symbols, mask = self._begin(memory, targets)
        logp, *_ = self._run(state, nn.functional.pad(targets.symbols, (1, 0), value=END), hook)
        return Forced(logp, symbols, mask)

    def loss(
        self,
        memory: Memory,
        targets: Targets,
        weights: Tensor | None = None,
        hook: OperatorHook | None = None,
    ) -> Tensor:
        """In training, a share of the batches is fed the model's own best symbols instead."""
        if not self.training or float(torch.rand(())) < self.teacher_forcing:
            return super().loss(memory, targets, weights, hook)
        state, symbols, mask = self._begin(memory, targets)
        steps = []
        for _ in range(symbols.shape[1]):
            step = self.step(state, hook)
            state = self.advance(state, step, step.logp.argmax(-1))
            steps.append(step.logp)
        return Forced(torch.stack(steps, 1), symbols, mask).cross_entropy(weights)

    def start(self, memory: Memory, rows: Tensor) -> SequenceState:
        hidden, cell = (memory.extras[name].index_select(0, rows) for name in ("hidden", "cell"))
        done = torch.zeros_like(rows, dtype=torch.bool)
        return SequenceState(rows, done, memory, torch.full_like(rows, END), hidden, cell)

    def step(self, state: SequenceState, hook: OperatorHook | None = None) -> Step:
        logp, attention, outputs, after = self._run(state, state.previous[:, None], hook)
        return Step(logp[:, 0], attention[:, 0], outputs[:, 0], after)

    def advance(self, state: SequenceState, step: Step, symbols: Tensor) -> SequenceState:
        hidden, cell = step.pending
        return SequenceState(state.rows, symbols == END, state.memory, symbols, hidden, cell)

    def _begin(self, memory: Memory, targets: Targets) -> tuple[SequenceState, Tensor, Tensor]:
        """The first state, the symbols with END after them, and their mask."""
        device = memory.states.device
        symbols = nn.functional.pad(targets.symbols, (0, 1), value=END)
        mask = on_device(length_mask(targets.lengths + 1, symbols.shape[1]), device)
        return self.start(memory, on_device(targets.rows, device)), symbols, mask

    def _run(
        self, state: SequenceState, inputs: Tensor, hook: OperatorHook | None
    ) -> tuple[Tensor, Tensor, Tensor, tuple[Tensor, ...]]:
        """Read `inputs` [R, t]: logp [R, t, V], attention, outputs, and the LSTM's last state."""
        memory, rows = state.memory, state.rows
        before = tuple(x.transpose(0, 1).contiguous() for x in (state.hidden, state.cell))
        outputs, after = self.rnn(self.dropout(self.embedding(inputs)), before)
        states = memory.states.index_select(0, rows)
        scores = torch.bmm(self.query(outputs), states.transpose(1, 2))
        context, attention = attend(scores, states, memory.mask[rows])
        features = self.combine(torch.cat([outputs, context], -1)).relu()
        logits = self.output(features)
        if hook:
            operators = slice(1, self.symbols.first_leaf)
            each_step = rows[:, None].expand_as(inputs).flatten()
            tables = hook(
                each_step, outputs.flatten(0, 1), attention.flatten(0, 1), self.operator_table
            )
            scored = operator_logits(features.flatten(0, 1), tables, self.output.bias[operators])
            logits[..., operators] = scored.unflatten(0, inputs.shape)
        # This pads the mask, or cuts it where a problem has more numbers than any in training.
        spare = self.symbols.slots - memory.number_mask.shape[1]
        numbers = nn.functional.pad(memory.number_mask[rows], (0, spare))
        allowed = nn.functional.pad(numbers, (self.symbols.first_slot, 0), value=True)
        logp = logits.masked_fill(~allowed[:, None], -math.inf).log_softmax(-1)
        return logp, attention, outputs, tuple(x.transpose(0, 1) for x in after)
