"""A model with the vocabulary that it reads by: making one, and answering questions with it."""

import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.beam import Decoded
from mwpbaselines.inputs import Batch, ProblemTable, Symbols, Vocabulary
from mwpbaselines.inputs.word2vec import word2vec
from mwpbaselines.settings import DecodeSettings, ModelSettings, section
from mwpbench import Prediction, Question, RunContext

# A decoding batch is bounded in both: LeAp's work grows with the square of a text's length.
_HYPOTHESES_A_BATCH = 640
_TOKEN_PAIRS_A_BATCH = 2**18


@dataclass(frozen=True)
class Reader:
    model: Backbone
    vocabulary: Vocabulary

    def decode(
        self, questions: Sequence[Question], settings: DecodeSettings
    ) -> Iterator[tuple[Batch, Decoded]]:
        """Batch by batch, the longest texts first."""
        model = self.model
        table = ProblemTable(questions, self.vocabulary, model.annotate)
        waiting = np.argsort(-table.lengths, kind="stable")
        while len(waiting):
            by_length = _TOKEN_PAIRS_A_BATCH // table.lengths[waiting[0]] ** 2
            size = max(1, min(_HYPOTHESES_A_BATCH // settings.beam, by_length))
            batch, waiting = table.batch(waiting[:size], model.device), waiting[size:]
            yield batch, model.decode(model(batch), settings)

    def predictions(self, work: Iterable[tuple[Batch, Decoded]]) -> list[Prediction]:
        """In the order of the questions."""
        written: dict[int, list[int]] = {}
        for batch, decoded in work:
            written |= zip(batch.ids.tolist(), decoded.symbols.tolist(), strict=True)
        trees = (self.model.symbols.decode(written[row]) for row in range(len(written)))
        return [Prediction(expression=tree) for tree in trees]


def assemble(
    kind: type[Backbone],
    questions: Sequence[Question],
    symbols: Symbols,
    settings: ModelSettings,
    **own: Any,
) -> tuple[Reader, ProblemTable]:
    """An untrained model on the CPU, and the training questions as it reads them."""
    vocabulary = Vocabulary.fit(
        questions,
        settings.min_word_count,
        indexed=kind.indexed_numbers,
        typed=settings.typed_numbers,
    )
    problems = ProblemTable(questions, vocabulary, kind.annotate)
    model = kind(len(vocabulary), symbols, settings, **own)
    if model.word2vec:
        vectors = word2vec(problems.words, len(vocabulary), settings.embedding)
        model.embedding.weight.data.copy_(vectors * settings.embedding_std)
    return Reader(model, vocabulary), problems


def assemble_backbone(
    questions: Sequence[Question], symbols: Symbols, context: RunContext
) -> tuple[Reader, ProblemTable]:
    """The one that the run names."""
    kind, settings, own = named_backbone(context)
    return assemble(kind, questions, symbols, settings, **own)


def named_backbone(context: RunContext) -> tuple[type[Backbone], ModelSettings, dict[str, Any]]:
    """Its class, the presets' settings and its own."""
    settings = ModelSettings(**section(context.settings, "model"))
    kind = pkgutil.resolve_name(str(context.backbone))
    return kind, settings, section(context.settings, "backbone")
