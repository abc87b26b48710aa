"""Templates, and the one formula that is kept for each."""

from typing import Any

import numpy as np

from mwpbaselines.inputs import END, SYMBOL, Array, Examples
from mwpbaselines.search.graph import SOLVED, Templates
from mwpbaselines.search.space import Formula, Space, template_of


class Store:
    """Problems whose texts differ only in their numbers share a template.

    Attributes:
        members: Each template's examples.
        firsts: The first of those, whose text stands for them all.
        accuracy: The share of them whose answer the template's formula gives; 0 if it has none.
        labelled: For each example, whether its template's formula gives its answer.
    """

    def __init__(self, examples: Examples, space: Space) -> None:
        merged: dict[tuple[str | None, ...], list[int]] = {}
        for row in space.searchable.tolist():
            merged.setdefault(template_of(examples[row].question), []).append(row)
        self._space = space
        self.members = [np.array(rows, dtype=np.int64) for rows in merged.values()]
        self.firsts = np.array([rows[0] for rows in merged.values()], dtype=np.int64)
        self.sizes = np.array([len(rows) for rows in merged.values()], dtype=np.int64)
        self.formulas = np.full((len(merged), space.width), END, SYMBOL)
        self.accuracy = np.zeros(len(merged))
        self.labelled = np.zeros(len(examples), dtype=bool)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def solved(self) -> Array:
        return self.accuracy >= SOLVED

    def templates(self, chosen: Array) -> Templates:
        space, firsts = self._space, self.firsts[chosen]
        rows = np.concatenate([self.members[template] for template in chosen])
        starts = np.append(0, self.sizes[chosen].cumsum())
        return Templates(
            space.values[rows],
            space.answers[rows],
            starts,
            space.last_symbols[firsts],
            space.longest[firsts],
        )

    def offer(self, template: int, formula: Formula, tolerance: float | None = None) -> Array:
        """Keep the formula if it is more accurate than the one there; return whom it labels."""
        members = self.members[template]
        hits = self._space.hits(np.tile(formula, (len(members), 1)), members, tolerance)
        if hits.mean() <= self.accuracy[template]:
            return members[:0]
        self.formulas[template] = END
        self.formulas[template, : len(formula)] = formula
        self.accuracy[template], self.labelled[members] = hits.mean(), hits
        return members[hits]

    def state(self) -> dict[str, Any]:
        return {"formulas": self.formulas, "accuracy": self.accuracy, "labelled": self.labelled}

    def restore(self, state: dict[str, Any]) -> None:
        self.formulas, self.accuracy = state["formulas"], state["accuracy"]
        self.labelled = state["labelled"]
