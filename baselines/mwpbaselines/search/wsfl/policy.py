"""PolicyNet, the network that steers WSFL's searches."""

from dataclasses import replace

import torch
from torch import nn

from mwpbaselines.backbones import Backbone, Memory, Predictor
from mwpbaselines.backbones.assembly import assemble, named_backbone
from mwpbaselines.backbones.heads.luong import LuongHead
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, ProblemTable, Symbols
from mwpbaselines.settings import ModelSettings
from mwpbench import Question, RunContext


class PolicyNet(Backbone):
    """A BiLSTM encoder and an LSTM decoder. The encoder's two half-width directions are joined."""

    indexed_numbers = True

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        half = replace(settings, hidden=settings.hidden // 2)
        self.encoder = recurrent_encoder(nn.LSTM, half, joined=True)
        self.head = LuongHead(symbols, replace(settings, hidden=2 * half.hidden), 1.0, dot=True)

    def encode(self, batch: Batch) -> Memory:
        states, finals = self.encoder(self.embedding.embed(batch), batch.lengths)
        recurrent = torch.cat(finals, -1).transpose(0, 1)
        return Memory.of(batch, states, finals[0].transpose(0, 1).flatten(1), recurrent=recurrent)


def new_policy(
    questions: list[Question], symbols: Symbols, context: RunContext
) -> tuple[Predictor, ProblemTable]:
    """Make the untrained policy that `method.policy` names, and encode the questions for it."""
    settings = context.settings
    if settings["method.policy"] == "backbone":
        return assemble(named_backbone(context), questions, symbols, context)
    model = ModelSettings(
        embedding=settings["method.policy_embedding"],
        embedding_std=1.0,
        hidden=settings["method.policy_hidden"],
        layers=settings["method.policy_layers"],
        dropout=0.0,
        min_word_count=settings["model.min_word_count"],
        min_constant_count=0,  # unused: the constants are given
        typed_numbers=settings["model.typed_numbers"],
        fp16=settings.get("model.fp16", False),
    )
    return assemble((PolicyNet, model, {}), questions, symbols, context)
