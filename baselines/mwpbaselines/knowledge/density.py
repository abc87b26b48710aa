"""How many of the edges that problems could have, they do have."""

from collections import Counter
from collections.abc import Mapping

from torch import Tensor

from mwpbaselines.batch import Batch
from mwpbaselines.knowledge.enhancer import WORD_EDGES


class Density:
    """The sums stay on the device until `shares` is called."""

    def __init__(self) -> None:
        self._present: dict[str, Tensor] = {}
        self._possible: Counter[str] = Counter()

    def add(self, batch: Batch, edges: Mapping[str, Tensor]) -> None:
        """Each kind's edges or their probabilities, [B, ·, n] and 0 on padding."""
        for kind, tensor in edges.items():
            self._present[kind] = self._present.get(kind, 0) + tensor.sum()
            rows = batch.lengths if kind == WORD_EDGES else tensor.shape[1]
            self._possible[kind] += int((rows * batch.lengths).sum())

    def shares(self) -> dict[str, float]:
        return {kind: float(total) / self._possible[kind] for kind, total in self._present.items()}
