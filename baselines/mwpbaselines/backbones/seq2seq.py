"""Seq2Seq, the plain encoder-decoder baseline."""

import torch
from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.luong import LuongHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, Symbols
from mwpbaselines.settings import ModelSettings


class Seq2Seq(Backbone):
    """A BiLSTM encoder and an LSTM decoder with attention."""

    indexed_numbers = True

    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, teacher_forcing: float
    ) -> None:
        super().__init__(words, symbols, settings)
        self.encoder = recurrent_encoder(nn.LSTM, settings)
        self.head = LuongHead(symbols, settings, teacher_forcing)

    def encode(self, batch: Batch) -> Memory:
        states, finals = self.encoder(self.embedding.embed(batch), batch.lengths)
        recurrent = torch.cat(finals, -1).transpose(0, 1)
        return Memory.of(batch, states, root=finals[0][-1], recurrent=recurrent)
