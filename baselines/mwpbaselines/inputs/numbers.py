"""What a model may know of a text's numbers, which its vocabulary reads as placeholders."""

import math
from bisect import bisect_right
from functools import lru_cache

import numpy as np
from torch import Tensor, nn

from mwpbaselines.arrays import Array
from mwpbaselines.inputs.batch import Batch
from mwpbaselines.settings.neural import ModelSettings

# Where the classes of size begin. 1, 2 and 100 have classes of their own, or nearly so.
_SIZES = (0.5, 1, 1.001, 2, 2.001, 4, 10, 30, 100, 100.001, 1000, 10_000)
_RANKS = 6  # a number with more than this many larger ones shares the last rank
# How many values each feature has: size, rank, wholeness, being a multiple, being a divisor.
_CLASSES = (len(_SIZES) + 1, _RANKS + 1, 2, 2, 2)
_FIRST_ROWS = np.cumsum([0, *_CLASSES[:-1]])


@lru_cache(maxsize=2**16)
def number_features(numbers: tuple[float, ...]) -> Array:
    """Classify each of a text's numbers by the five features, [numbers, 5]."""
    distinct = set(numbers)
    rows = []
    for number in numbers:
        others = distinct - {number, 1}
        size = bisect_right(_SIZES, number)
        rank = min(sum(other > number for other in distinct), _RANKS)
        is_multiple = any(_divides(other, number) for other in others)
        is_divisor = any(_divides(number, other) for other in others)
        rows.append((size, rank, _divides(1, number), is_multiple, is_divisor))
    return np.array(rows, np.int64).reshape(-1, len(_CLASSES))


def _divides(divisor: float, number: float) -> bool:
    """Whether the quotient is whole, but for the rounding of floats."""
    if not divisor:
        return False
    quotient = number / divisor
    return math.isfinite(quotient) and math.isclose(quotient, round(quotient), rel_tol=1e-13)


class NumberFeatures(nn.Module):
    """Adds to each number's word vector a learned vector for each of its features."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.table = nn.Embedding(sum(_CLASSES), settings.embedding)
        self.table.weight.data.mul_(settings.embedding_std / len(_CLASSES) ** 0.5)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        """Return the batch's word vectors [B, n, e], with the features added at its numbers."""
        questions = [batch.questions[row] for row in batch.ids]
        features = np.concatenate([number_features(question.numbers) for question in questions])
        added = self.table(batch.put(features + _FIRST_ROWS)).sum(1)
        width = vectors.shape[1]
        places = [row * width + at for row, q in enumerate(questions) for at in q.positions]
        index = batch.put(np.array(places, np.int64))
        return vectors.flatten(0, 1).index_add(0, index, added).view_as(vectors)
