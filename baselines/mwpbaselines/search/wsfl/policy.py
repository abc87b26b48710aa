"""PolicyNet, the network that steers WSFL's searches."""

from dataclasses import replace

import torch
from torch import nn

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.assembly import Reader, assemble, assemble_backbone
from mwpbaselines.backbones.heads.luong import LuongHead
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, ProblemTable, Symbols
from mwpbaselines.search.wsfl.settings import WsflSettings
from mwpbaselines.settings import ModelSettings, section
from mwpbench import Question, RunContext


class PolicyNet(Backbone):
    """Each of the encoder's directions is half as wide as the decoder, and the two are joined."""

    indexed_numbers = True

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        half = replace(settings, hidden=settings.hidden // 2)
        self.encoder = recurrent_encoder(nn.LSTM, half, joined=True)
        self.head = LuongHead(symbols, replace(settings, hidden=2 * half.hidden), 1.0, dot=True)

    @property
    def heads(self) -> list[LuongHead]:
        return [self.head]

    def encode(self, batch: Batch) -> Memory:
        states, finals = self.encoder(self.embedding.embed(batch), batch.lengths)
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
