"""GTS: a BiGRU encoder and a goal-driven tree decoder."""

from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.recurrent import BiRecurrent
from mwpbaselines.backbones.tree_head import TreeHead
from mwpbaselines.batch import Batch
from mwpbaselines.settings import ModelSettings
from mwpbaselines.symbols import Symbols


class GTS(Backbone):
    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        self.encoder = BiRecurrent(nn.GRU, settings)
        self.head = TreeHead(symbols, settings)

    @property
    def heads(self) -> list[TreeHead]:
        return [self.head]

    def encode(self, batch: Batch) -> Memory:
        words = self.embedding(batch.tokens)
        states, (final,) = self.encoder(words, batch.lengths)
        return Memory.of(batch, words, states, root=final[-1])
