"""The word embedders that read the text with a pretrained encoder, frozen or fine-tuned."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from mwpbaselines.arrays import on_device
from mwpbaselines.inputs.batch import Batch
from mwpbaselines.inputs.embedder import WordEmbedder
from mwpbaselines.inputs.features import STAGE, FrozenFeatures
from mwpbaselines.inputs.text_encoder import TextEncoder, Words, words_of
from mwpbaselines.inputs.vocabulary import PAD
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question, RunContext

_DROPOUT = 0.2
# The length that frozen features are scaled to. With a variance of 1 in each of their hundreds of
# dimensions, Adam's steps on the linear map would be too large for the rate that suits the rest.
_LENGTH = 2.0
_TEXTS_FOR_SCALE = 2000


class PretrainedEmbedder(nn.Module):
    """Maps an encoder's vectors to the embedding size. A number adds its row of the word table.

    That row tells a number's kind and, for a decoder that cannot point, its place.
    """

    too_long: set[Words]  # the texts that the encoder read in windows

    def __init__(self, words: int, settings: ModelSettings, width: int) -> None:
        super().__init__()
        table = WordEmbedder(words, settings)
        self.weight = table.weight
        self.numbers = table.numbers
        self.dropout = Dropout(_DROPOUT)
        self.project = nn.Linear(width, settings.embedding)

    def prepare(self, questions: Sequence[Question], context: RunContext) -> None:
        """Get ready to be trained on these questions."""
        raise NotImplementedError

    def vectors(self, questions: Sequence[Question]) -> Tensor:
        """Return the encoder's vectors for all the questions' words, [words, width]."""
        raise NotImplementedError

    def embed(self, batch: Batch) -> Tensor:
        vectors = self.vectors([batch.questions[row] for row in batch.ids])
        vectors = self.project(self.dropout(vectors))
        numbers = batch.number_positions, batch.number_mask.long()
        is_number = torch.zeros_like(batch.tokens).scatter_add(1, *numbers)
        rows = nn.functional.embedding(batch.tokens, self.weight, PAD) * is_number[..., None]
        if self.numbers:
            rows = self.numbers(rows, batch)
        real = batch.put(np.flatnonzero(batch.real))
        return rows.flatten(0, 1).index_add(0, real, vectors).view_as(rows)


class FrozenEmbedder(PretrainedEmbedder):
    """Reads stored features, standardised by the mean and spread of the training texts'."""

    mean: Tensor
    spread: Tensor

    def __init__(self, words: int, settings: ModelSettings) -> None:
        features = FrozenFeatures(str(settings.pretrained))
        super().__init__(words, settings, features.width)
        self._features, self.too_long = features, features.too_long
        self._shrink = features.width**0.5 / _LENGTH
        self.project.weight.data *= self._shrink
        self.register_buffer("mean", torch.zeros(features.width))
        self.register_buffer("spread", torch.ones(features.width))

    def prepare(self, questions: Sequence[Question], context: RunContext) -> None:
        if STAGE in context.shared:
            self._features.open(context.shared[STAGE])
        sample = questions[:: 1 + len(questions) // _TEXTS_FOR_SCALE]
        vectors = torch.from_numpy(self._features.of(sample, self.mean.device)).float()
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp(min=1e-3) * self._shrink)

    def vectors(self, questions: Sequence[Question]) -> Tensor:
        stored = on_device(self._features.of(questions, self.mean.device), self.mean.device)
        return stored.to(self.mean.dtype).sub_(self.mean).div_(self.spread)


class FinetunedEmbedder(PretrainedEmbedder):
    """Trains the encoder with the rest of the model, apart from its table of word pieces."""

    def __init__(self, words: int, settings: ModelSettings) -> None:
        encoder = TextEncoder(str(settings.pretrained), frozen=False, fp16=settings.fp16)
        super().__init__(words, settings, encoder.width)
        self.encoder, self.too_long = encoder, encoder.too_long
        encoder.model.get_input_embeddings().requires_grad_(False)

    def prepare(self, questions: Sequence[Question], context: RunContext) -> None:
        for question in questions:  # so that a resumed run counts the long ones too
            self.encoder.split(words_of(question))

    def vectors(self, questions: Sequence[Question]) -> Tensor:
        # The gradients of a GPU's faster attention kernels differ from run to run.
        on_gpu = self.project.weight.is_cuda
        with sdpa_kernel(SDPBackend.MATH) if on_gpu else nullcontext():
            return self.encoder([*map(words_of, questions)])


def new_embedder(words: int, settings: ModelSettings) -> WordEmbedder | PretrainedEmbedder:
    """Make the embedder that `model.pretrained` and `model.finetune` ask for."""
    if not settings.pretrained:
        return WordEmbedder(words, settings)
    return (FinetunedEmbedder if settings.finetune else FrozenEmbedder)(words, settings)
