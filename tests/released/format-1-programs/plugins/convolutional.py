"""A backbone of your own: convolutions over the words, under GTS's tree decoder."""

from torch import nn

from mwpbaselines.parts import Backbone, Batch, GoalHead, Memory, ModelSettings, Symbols


class Convolutional(Backbone):
    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, depth: int
    ) -> None:
        super().__init__(words, symbols, settings)
        width = settings.hidden
        self.entry = nn.Linear(settings.embedding, width)
        self.layers = nn.ModuleList(nn.Conv1d(width, width, 5, padding=2) for _ in range(depth))
        self.head = GoalHead(symbols, settings)

    @property
    def heads(self) -> list[GoalHead]:
        return [self.head]

    def encode(self, batch: Batch) -> Memory:
        real = batch.mask[..., None]
        states = self.entry(self.embedding(batch.tokens)) * real  # [problems, tokens, hidden]
        for layer in self.layers:
            states = (states + layer(states.mT).mT.tanh()) * real
        return Memory.of(batch, states, root=states.sum(1) / real.sum(1))
