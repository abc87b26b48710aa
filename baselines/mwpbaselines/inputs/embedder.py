"""The word embedder: the step from a batch's tokens to the vectors that an encoder reads."""

from collections.abc import Sequence

from torch import Tensor, nn

from mwpbaselines.inputs.batch import Batch
from mwpbaselines.inputs.numbers import NumberFeatures
from mwpbaselines.inputs.vocabulary import PAD
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question, RunContext


class WordEmbedder(nn.Embedding):
    """A learned table of word vectors. A PretrainedEmbedder has the same three members.

    `weight` [words, e] holds one vector per word whatever the context, which LeAp's graph needs.
    """

    def __init__(self, words: int, settings: ModelSettings) -> None:
        super().__init__(words, settings.embedding, padding_idx=PAD)
        self.weight.data.mul_(settings.embedding_std)
        self.numbers = NumberFeatures(settings) if settings.number_features else None

    def prepare(self, questions: Sequence[Question], context: RunContext) -> None:
        """Get ready to train on these questions. A table needs nothing."""

    def embed(self, batch: Batch) -> Tensor:
        """Return a vector for each token of the batch, [B, n, e]."""
        vectors = self(batch.tokens)
        return self.numbers(vectors, batch) if self.numbers else vectors
