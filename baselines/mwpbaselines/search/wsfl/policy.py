"""PolicyNet, the network that steers WSFL's searches."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from mwpbaselines.assembly import Reader, assemble, assemble_backbone
from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.sequence import Reading, SequenceHead, SequenceState
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import attend, tanh
from mwpbaselines.backbones.recurrent import BiRecurrent, lstm_step, stacked
from mwpbaselines.batch import Batch, ProblemTable
from mwpbaselines.search.wsfl.settings import WsflSettings
from mwpbaselines.settings import ModelSettings, section
from mwpbaselines.symbols import Symbols
from mwpbench import Question, RunContext


class DotHead(SequenceHead):
    """An LSTM with dot-product attention. Its recurrent state is as a LuongHead's."""

    def __init__(self, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(symbols, settings, teacher_forcing=1.0)
        self.rnn = stacked(nn.LSTM, settings.embedding, settings)

    def _read(self, state: SequenceState, inputs: Tensor) -> Reading:
        outputs, after = lstm_step(self.rnn, inputs, state.recurrent)
        states = state.memory.states.index_select(0, state.rows)
        scores = torch.bmm(outputs, states.transpose(1, 2))
        context, attention = attend(scores, states, state.memory.mask[state.rows])
        features = tanh(self.combine(torch.cat([outputs, context], -1)))
        return Reading(features, attention, outputs, after)


class PolicyNet(Backbone):
    """Each of the encoder's directions is half as wide as the decoder, and the two are joined."""

    indexed_numbers = True

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        half = replace(settings, hidden=settings.hidden // 2)
        self.encoder = BiRecurrent(nn.LSTM, half, joined=True)
        self.head = DotHead(symbols, replace(settings, hidden=2 * half.hidden))

    @property
    def heads(self) -> list[DotHead]:
        return [self.head]

    def encode(self, batch: Batch) -> Memory:
        states, finals = self.encoder(self.embedding(batch.tokens), batch.lengths)
        recurrent = torch.cat(finals, -1).transpose(0, 1)
        return Memory.of(batch, states, finals[0].transpose(0, 1).flatten(1), recurrent=recurrent)


def new_policy(
    questions: list[Question], symbols: Symbols, context: RunContext
) -> tuple[Reader, ProblemTable]:
    settings = WsflSettings.of(context.settings)
    if settings.policy == "backbone":
        return assemble_backbone(questions, symbols, context)
    model = replace(
        ModelSettings(**section(context.settings, "model")),
        embedding=settings.policy_embedding,
        embedding_std=1.0,
        hidden=settings.policy_hidden,
        layers=settings.policy_layers,
        dropout=0.0,
    )
    return assemble(PolicyNet, questions, symbols, model)
