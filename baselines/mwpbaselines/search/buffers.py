"""The replay buffers of MAPO and LBF."""

from collections import defaultdict
from typing import Any

import numpy as np

from mwpbaselines.inputs import Array
from mwpbaselines.search.space import Formula, padded, unpadded


class Buffers(defaultdict[int, list[Formula]]):
    """For each example, the distinct formulas that have given its answer."""

    def __init__(self) -> None:
        super().__init__(list)

    def gather(self, ids: Array) -> tuple[Array, list[Formula]]:
        """List the examples' formulas, as (position of the example in `ids`, formula) columns."""
        buffers = [self[example] for example in ids.tolist()]
        rows = np.repeat(np.arange(len(ids)), [len(buffer) for buffer in buffers])
        return rows, [formula for buffer in buffers for formula in buffer]

    def state(self) -> dict[str, Any]:
        ids = np.array(list(self), dtype=np.int64)
        rows, formulas = self.gather(ids)
        return {"examples": ids[rows], "formulas": padded(formulas)}

    def restore(self, state: dict[str, Any]) -> None:
        self.clear()
        for example, row in zip(state["examples"].tolist(), state["formulas"], strict=True):
            self[example].append(unpadded(row))
