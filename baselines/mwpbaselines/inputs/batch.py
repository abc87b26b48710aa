"""Problems as tensors. They are encoded once, so that making a batch is only indexing.

Whatever decides a tensor's shape stays in NumPy, so that a training step never waits for a GPU.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.arrays import Array, length_mask, on_device
from mwpbaselines.inputs.vocabulary import Vocabulary
from mwpbench import Example, MwpbenchError, Question, WorkedExample

Examples: TypeAlias = Sequence[Example] | Sequence[WorkedExample]
# A question's features by name, each with one integer per token.
Features: TypeAlias = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Batch:
    """B problems, padded to the longest text. Arrays are on the host, and tensors on the device."""

    ids: Array  # [B] each problem's row in its ProblemTable
    lengths: Array  # [B] in tokens
    features: Mapping[str, Array]  # each [B, n] and 0 on padding: "word", and what `annotate` gave
    tokens: Tensor  # [B, n] word ids
    mask: Tensor  # [B, n] true on real tokens
    number_positions: Tensor  # [B, K] each number's token
    number_mask: Tensor  # [B, K] true on real numbers
    questions: Sequence[Question] = ()  # all those of the ProblemTable, which `ids` index

    @property
    def real(self) -> Array:
        """`mask` as a NumPy array, which can be read without waiting for a GPU."""
        return length_mask(self.lengths, self.tokens.shape[1])

    def select(self, rows: Array) -> "Batch":
        """Take some of its problems, padded as they are here."""
        features, index = {name: x[rows] for name, x in self.features.items()}, self.put(rows)
        tensors: Any = {name: x[index] for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(
            self, ids=self.ids[rows], lengths=self.lengths[rows], features=features, **tensors
        )

    def put(self, array: Array) -> Tensor:
        """Copy an array to the batch's device."""
        return on_device(array, self.tokens.device)


class ProblemTable:
    """Questions encoded as word ids and features, from which batches are drawn by row."""

    def __init__(
        self,
        questions: Sequence[Question],
        vocabulary: Vocabulary,
        annotate: Callable[[Question], Features],
        backbone: str = "Backbone",
    ) -> None:
        """`annotate` is a backbone's, and `backbone` is its name for error messages."""
        words, self.lengths = _padded([*map(vocabulary.encode, questions)])
        self._questions, self._features = questions, {"word": words}
        annotations = [*map(annotate, questions)]
        for name in dict.fromkeys(chain.from_iterable(annotations)):
            rows = [features.get(name, ()) for features in annotations]
            for question, row, length in zip(questions, rows, self.lengths, strict=True):
                if len(row) not in (len(question.tokens), length):  # an empty text has length 1
                    raise MwpbenchError(
                        f"{backbone}.annotate gave {len(row)} values of the feature {name!r} for "
                        f"problem {question.id}, which has {len(question.tokens)} tokens"
                    )
            self._features[name] = _padded(rows)[0]
        self._positions, self._counts = _padded([q.positions for q in questions])

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def words(self) -> Array:
        """Every text's word ids, [problems, n], padded with 0."""
        return self._features["word"]

    def batch(self, ids: Array, device: torch.device) -> Batch:
        lengths, counts = self.lengths[ids], self._counts[ids]
        tokens, numbers = int(lengths.max()), max(1, int(counts.max()))
        features = {name: x[ids, :tokens].astype(np.int64) for name, x in self._features.items()}
        words = on_device(features["word"], device)
        positions = on_device(self._positions[ids, :numbers].astype(np.int64), device)
        mask = on_device(length_mask(lengths, tokens), device)
        real = on_device(length_mask(counts, numbers), device)
        return Batch(ids, lengths, features, words, mask, positions, real, self._questions)


def _padded(rows: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    lengths = np.array([len(row) for row in rows], dtype=np.int64)
    table = np.zeros((len(rows), lengths.max(initial=1)), dtype=np.int32)
    table[length_mask(lengths, table.shape[1])] = list(chain.from_iterable(rows))
    return table, lengths
