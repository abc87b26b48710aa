"""Seq2Seq, the plain encoder-decoder baseline."""

from dataclasses import replace

import torch
from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.luong import LuongHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, Symbols
from mwpbaselines.settings.neural import ModelSettings


class Seq2Seq(Backbone):
    """A BiLSTM encoder and an LSTM decoder with attention.

    `joined` makes it WSFL's PolicyNet: the encoder's two directions have half the width and are
    concatenated rather than summed, and attention is a dot product.
    """

    indexed_numbers = True

    def __init__(
        self,
        words: int,
        symbols: Symbols,
        settings: ModelSettings,
        *,
        teacher_forcing: float,
        joined: bool = False,
    ) -> None:
        super().__init__(words, symbols, settings)
        self._joined, directions = joined, 2 if joined else 1
        each = replace(settings, hidden=max(1, settings.hidden // directions))
        self.encoder = recurrent_encoder(nn.LSTM, each, joined=joined)
        whole = replace(settings, hidden=directions * each.hidden)
        self.head = LuongHead(symbols, whole, teacher_forcing, dot=joined)

    def encode(self, batch: Batch) -> Memory:
        states, finals = self.encoder(self.embedding.embed(batch), batch.lengths)
        root = finals[0].transpose(0, 1).flatten(1) if self._joined else finals[0][-1]
        return Memory.of(batch, states, root, recurrent=torch.cat(finals, -1).transpose(0, 1))
