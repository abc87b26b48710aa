"""Seq2Seq: a BiLSTM encoder and an LSTM decoder with attention."""

from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.recurrent import BiRecurrent
from mwpbaselines.backbones.sequence_head import SequenceHead
from mwpbaselines.batch import Batch
from mwpbaselines.settings import ModelSettings
from mwpbaselines.symbols import Symbols


class Seq2Seq(Backbone):
    indexed_numbers = True

    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, teacher_forcing: float
    ) -> None:
        super().__init__(words, symbols, settings)
        self.encoder = BiRecurrent(nn.LSTM, settings)
        self.head = SequenceHead(symbols, settings, teacher_forcing)

    @property
    def heads(self) -> list[SequenceHead]:
        return [self.head]

    def encode(self, batch: Batch) -> Memory:
        words = self.embedding(batch.tokens)
        states, (hidden, cell) = self.encoder(words, batch.lengths)
        return Memory.of(
            batch,
            words,
            states,
            hidden[-1],
            hidden=hidden.transpose(0, 1),
            cell=cell.transpose(0, 1),
        )
