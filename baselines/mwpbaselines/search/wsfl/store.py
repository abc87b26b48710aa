"""The templates of the training problems, and the best formula found for each."""

from typing import Any

import numpy as np

from mwpbaselines.inputs import END, SYMBOL, Array, Examples
from mwpbaselines.search.graph import SOLVED, Templates
from mwpbaselines.search.space import Formula, SearchSpace, template_of


class TemplateStore:
    """Groups problems whose texts differ only in their numbers, and keeps one formula per group."""

    def __init__(self, examples: Examples, space: SearchSpace) -> None:
        merged: dict[tuple[str | None, ...], list[int]] = {}
        for row in space.searchable.tolist():
            merged.setdefault(template_of(examples[row].question), []).append(row)
        self._space = space
        self.members = [np.array(rows, dtype=np.int64) for rows in merged.values()]
        # The example whose text stands for each template.
        self.firsts = np.array([rows[0] for rows in merged.values()], dtype=np.int64)
        self.sizes = np.array([len(rows) for rows in merged.values()], dtype=np.int64)
        self.formulas = np.full((len(merged), space.width), END, SYMBOL)
        self.accuracy = np.zeros(len(merged))  # the share of its members that its formula solves
        self.labelled = np.zeros(len(examples), dtype=bool)  # the examples that a formula solves

    @property
    def solved(self) -> Array:
        return self.accuracy >= SOLVED

    def templates(self, chosen: Array) -> Templates:
        """Gather the chosen templates' problems as the graph search takes them."""
        space, firsts = self._space, self.firsts[chosen]
        rows = np.concatenate([self.members[template] for template in chosen])
        starts = np.append(0, self.sizes[chosen].cumsum())
        limits = space.last_symbols[firsts], space.longest[firsts]
        return Templates(
            space.values[rows], space.answers[rows], space.roundings[rows], starts, *limits
        )

    def offer(self, template: int, formula: Formula, tolerance: float | None = None) -> Array:
        """Keep a formula if it beats the stored one's accuracy; return the examples it labels."""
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
