"""DeductReasoner (Jie, Li and Lu, 2022)."""

from torch import nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.deductive import DeductiveHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Batch, Symbols
from mwpbaselines.settings.neural import ModelSettings


class DeductReasoner(Backbone):
    """A BiGRU and the deductive decoder. Over a fine-tuned encoder, a linear layer will do."""

    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, recurrent: bool
    ) -> None:
        super().__init__(words, symbols, settings)
        self.encoder = (
            recurrent_encoder(nn.GRU, settings)
            if recurrent
            else nn.Linear(settings.embedding, settings.hidden)
        )
        self.head = DeductiveHead(symbols, settings)

    def encode(self, batch: Batch) -> Memory:
        words = self.embedding.embed(batch)
        if isinstance(self.encoder, nn.Linear):
            states = self.encoder(words) * batch.mask[..., None]
            return Memory.of(batch, states, root=states.sum(1) / batch.mask.sum(1, keepdim=True))
        states, (final,) = self.encoder(words, batch.lengths)
        return Memory.of(batch, states, root=final[-1])
