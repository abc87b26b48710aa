"""The density of LeAp's graph."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from mwpbaselines.inputs import Batch
from mwpbaselines.knowledge.enhancer import WORD_EDGES


class Density:
    """Counts the share of possible edges that are present. Sums stay on the device till read."""

    def __init__(self) -> None:
        self._present: dict[str, Tensor | float] = {}
        self._possible: Counter[str] = Counter()

    def add(self, batch: Batch, edges: Mapping[str, Tensor]) -> None:
        """Count a batch's edges or their probabilities, by kind: [B, ·, n] and 0 on padding."""
        for kind, tensor in edges.items():
            self._present[kind] = self._present.get(kind, 0) + tensor.sum()
            rows = batch.lengths if kind == WORD_EDGES else tensor.shape[1]
            self._possible[kind] += int((rows * batch.lengths).sum())

    def shares(self) -> dict[str, float]:
        return {kind: float(total) / self._possible[kind] for kind, total in self._present.items()}

    def state(self) -> dict[str, Any]:
        present = {kind: torch.as_tensor(total).item() for kind, total in self._present.items()}
        return {"present": present, "possible": self._possible}

    def restore(self, state: dict[str, Any]) -> None:
        self._present, self._possible = state["present"], Counter(state["possible"])
