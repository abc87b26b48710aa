"""The word embedder: the step from a batch's tokens to the vectors that an encoder reads."""

from torch import Tensor, nn

from mwpbaselines.inputs.batch import Batch
from mwpbaselines.inputs.vocabulary import PAD
from mwpbaselines.settings import ModelSettings


class WordEmbedder(nn.Embedding):
    """A learned table of word vectors. A contextual embedder is a subclass that overrides `embed`.

    `weight` [words, e] holds one vector per word whatever the context, which LeAp's graph needs.
    """

    def __init__(self, words: int, settings: ModelSettings) -> None:
        super().__init__(words, settings.embedding, padding_idx=PAD)
        self.weight.data.mul_(settings.embedding_std)

    def embed(self, batch: Batch) -> Tensor:
        """Return a vector for each token of the batch, [B, n, e]."""
        return self(batch.tokens)
