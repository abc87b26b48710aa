"""The sequence decoder of Multi-E/D."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.heads.sequence import DecoderOutput, SequenceHead, SequenceState
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import AdditiveScore, stacked
from mwpbaselines.inputs import END, Symbols, Targets
from mwpbaselines.kernels.elementwise import tanh
from mwpbaselines.settings.neural import ModelSettings


class PostfixHead(SequenceHead):
    """A GRU that is fed its attention's context, and writes postfix notation."""

    takes_hook = False

    def __init__(self, symbols: Symbols, settings: ModelSettings, teacher_forcing: float) -> None:
        super().__init__(symbols, settings, teacher_forcing)
        h = settings.hidden
        self.rnn = stacked(nn.GRU, settings.embedding + h, settings)
        self.attention = AdditiveScore(h, h, h)

    def serialise(self, targets: Targets) -> Targets:
        return targets.in_post_order()

    def in_pre_order(self, written: Tensor) -> Tensor:
        trees = [self._reordered(row) for row in written.tolist()]
        return written.new_tensor([t + [END] * (written.shape[1] - len(t)) for t in trees])

    def start(self, memory: Memory, rows: Tensor) -> SequenceState:
        extras = {**memory.extras, "keys": self.attention.project(memory.states)}
        return super().start(replace(memory, extras=extras), rows)

    def _run(self, state: SequenceState, inputs: Tensor) -> DecoderOutput:
        memory, recurrent = state.memory, state.recurrent.transpose(0, 1).contiguous()
        attend = self.attention.over(memory.extras["keys"], memory.states, memory.mask)
        steps = []
        for symbol in inputs.split(1, 1):
            context, attention = (x[:, None] for x in attend(recurrent[-1], state.rows))
            output, recurrent = self.rnn(torch.cat([symbol, context], -1), recurrent)
            steps.append((output, context, attention))
        outputs, contexts, attentions = (torch.cat(x, 1) for x in zip(*steps, strict=True))
        features = tanh(self.combine(torch.cat([outputs, contexts], -1)))
        return DecoderOutput(features, attentions, outputs, recurrent.transpose(0, 1))

    def _may_follow(self, operands: Tensor) -> tuple[Tensor, Tensor]:
        return operands > 1, torch.ones_like(operands, dtype=torch.bool)

    def _reordered(self, postfix: list[int]) -> list[int]:
        """Convert postfix symbols to pre-order. Return an empty list if they form no tree."""
        stack: list[list[int]] = []
        for symbol in postfix:
            if symbol >= self.symbols.first_leaf:
                stack.append([symbol])
            elif symbol != END:
                if len(stack) < 2:
                    return []
                stack[-2:] = [[symbol, *stack[-2], *stack[-1]]]
        return stack[0] if len(stack) == 1 else []
