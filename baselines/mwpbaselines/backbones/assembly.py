"""Building a model together with its vocabulary, and answering questions with the two."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.beam import Decoded
from mwpbaselines.inputs import Batch, ProblemTable, Symbols, Vocabulary
from mwpbaselines.inputs.word2vec import word2vec
from mwpbaselines.settings.neural import DecodeSettings, ModelSettings, backbone_options
from mwpbaselines.targets import target_class
from mwpbench import Prediction, Question, RunContext

# What a model is made from: its class, the `model.` settings and the `backbone.` settings.
Recipe: TypeAlias = tuple[type[Backbone], ModelSettings, dict[str, Any]]

# The limits of a decoding batch. LeAp's work grows with the square of a text's length.
_MAX_HYPOTHESES = 640
_MAX_TOKEN_PAIRS = 2**18


@dataclass(frozen=True)
class Predictor:
    """A model and the vocabulary that it reads: all that is needed to answer questions."""

    model: Backbone
    vocabulary: Vocabulary

    def decode(
        self, questions: Sequence[Question], settings: DecodeSettings
    ) -> Iterator[tuple[Batch, Decoded]]:
        """Beam-search the questions in batches, longest first. Yield each batch and its result."""
        model = self.model
        table = ProblemTable(questions, self.vocabulary, model.annotate, type(model).__name__)
        waiting = np.argsort(-table.lengths, kind="stable")
        while len(waiting):
            by_length = _MAX_TOKEN_PAIRS // table.lengths[waiting[0]] ** 2
            size = max(1, min(_MAX_HYPOTHESES // settings.beam, by_length))
            batch, waiting = table.batch(waiting[:size], model.device), waiting[size:]
            yield batch, model.decode(model(batch), settings)

    def predictions(self, work: Iterable[tuple[Batch, Decoded]]) -> list[Prediction]:
        """Turn the results of `decode` into predictions, in the order of the questions."""
        written: dict[int, list[int]] = {}
        for batch, decoded in work:
            written |= zip(batch.ids.tolist(), decoded.symbols.tolist(), strict=True)
        trees = (self.model.symbols.decode(written[row]) for row in range(len(written)))
        return [Prediction(expression=tree) for tree in trees]


def encode_questions(
    backbone: type[Backbone], questions: Sequence[Question], settings: ModelSettings
) -> tuple[Vocabulary, ProblemTable]:
    """Fit a vocabulary to the training questions, and encode them as the backbone reads them."""
    numbers = {"indexed": backbone.indexed_numbers, "typed": settings.typed_numbers}
    vocabulary = Vocabulary.fit(questions, settings.min_word_count, **numbers)
    return vocabulary, ProblemTable(questions, vocabulary, backbone.annotate, backbone.__name__)


def assemble(
    recipe: Recipe, questions: Sequence[Question], symbols: Symbols, context: RunContext
) -> tuple[Predictor, ProblemTable]:
    """Make an untrained model on the CPU, and encode the training questions for it."""
    backbone, settings, options = recipe
    vocabulary, problems = encode_questions(backbone, questions, settings)
    model = backbone(len(vocabulary), symbols, settings, **options)
    for head in model.heads:
        head.smoothing = settings.label_smoothing
    model.embedding.prepare(questions, context)
    if settings.word2vec and not settings.pretrained:
        vectors = word2vec(problems.words, len(vocabulary), settings.embedding)
        model.embedding.weight.data.copy_(vectors * settings.embedding_std)
    return Predictor(model, vocabulary), problems


def named_backbone(context: RunContext) -> Recipe:
    """Import the backbone that the run names, and gather its settings."""
    settings = ModelSettings.of(context.settings)
    backbone = target_class(context.backbone)
    return backbone, settings, backbone_options(context.settings)
