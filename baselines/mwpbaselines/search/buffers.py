"""The formulas that have given each problem's answer."""

from typing import Any

import numpy as np

from mwpbaselines.inputs import Array
from mwpbaselines.search.space import Formula, padded, unpadded


class Buffers:
    """Keyed by example. Each holds distinct formulas, the oldest first."""

    def __init__(self) -> None:
        self._held: dict[int, list[Formula]] = {}

    def __getitem__(self, example: int) -> list[Formula]:
        return self._held.setdefault(int(example), [])

    def gather(self, ids: Array) -> tuple[Array, list[Formula]]:
        """All that these examples hold, and for each formula its example's position in `ids`."""
        held = [self[example] for example in ids]
        rows = np.repeat(np.arange(len(ids)), [len(own) for own in held])
        return rows, [formula for own in held for formula in own]

    def state(self) -> dict[str, Any]:
        ids = np.array(list(self._held), dtype=np.int64)
        rows, formulas = self.gather(ids)
        return {"examples": ids[rows], "formulas": padded(formulas)}

    def restore(self, state: dict[str, Any]) -> None:
        self._held = {}
        for example, row in zip(state["examples"], state["formulas"], strict=True):
            self[example].append(unpadded(row))
