"""GTS (Xie and Sun, 2019)."""

from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.goal import GoalHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, Symbols
from mwpbaselines.settings.neural import ModelSettings


class GTS(Backbone):
    """A BiGRU encoder and a goal-driven tree decoder."""

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        self.encoder = recurrent_encoder(nn.GRU, settings)
        self.head = GoalHead(symbols, settings)

    def encode(self, batch: Batch) -> Memory:
        states, (final,) = self.encoder(self.embedding.embed(batch), batch.lengths)
        return Memory.of(batch, states, root=final[-1])
