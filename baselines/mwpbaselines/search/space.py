"""The search space that all the answer-only methods share."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from mwpbaselines.inputs import END, SYMBOL, Array, Examples, Symbols
from mwpbaselines.search.formulas import execute
from mwpbaselines.settings.answers import SearchSettings
from mwpbaselines.settings.neural import DecodeSettings
from mwpbench import Example, Expr, Question, WorkedExample

Formula: TypeAlias = tuple[int, ...]  # without padding


class SearchSpace:
    """The symbols, tree sizes and answers of the training examples. Arrays have a row for each."""

    def __init__(self, examples: Examples, settings: Mapping[str, Any]) -> None:
        counts = np.array([len(example.question.numbers) for example in examples], dtype=np.int64)
        search = SearchSettings.of(settings)
        written = search.constants.replace("none", "").split()
        self.symbols = symbols = Symbols(
            operators=tuple("+-*/^" if search.power else "+-*/"),
            constants=tuple(sorted(set(map(float, written)))),
            slots=int(counts.max(initial=0)),
        )
        self.tolerance: float = search.tolerance
        self.last_symbols = symbols.first_slot + counts  # one past the id of the last number
        # Each leaf's value by its id, and NaN elsewhere. A batch always has room for one number.
        self.values = np.full((len(examples), symbols.first_slot + max(1, symbols.slots)), np.nan)
        self.values[:, symbols.first_leaf : symbols.first_slot] = symbols.constants
        for row, numbers in enumerate(example.question.numbers for example in examples):
            self.values[row, symbols.first_slot : self.last_symbols[row]] = numbers
        self.answers = np.array([e.answer for e in examples], dtype=np.float64)  # NaN if none
        # How much further than the tolerance a formula may be from an answer that is rounded.
        self.roundings = np.array([e.rounding for e in examples], dtype=np.float64)
        has_leaf = self.last_symbols > symbols.first_leaf
        self.searchable = np.flatnonzero(~np.isnan(self.answers) & has_leaf)
        limit = min(search.max_operators, (DecodeSettings.of(settings).max_symbols - 1) // 2)
        most = np.clip(counts - 1 + search.extra_operators, 0, limit)
        least = counts - 1 if search.use_every_number else 1
        self.shortest, self.longest = 2 * np.clip(least, 0, most) + 1, 2 * most + 1
        self.size_counts = (self.longest - self.shortest) // 2 + 1
        self.width = 2 * limit + 1  # the most symbols in any formula

    def tree_sizes(self, ids: Array) -> tuple[Array, Array]:
        """List the sizes to explore, smallest first, as (position in `ids`, size) columns."""
        counts = self.size_counts[ids]
        rows = np.repeat(np.arange(len(ids)), counts)
        nth = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        return rows, self.shortest[ids][rows] + 2 * nth

    def hits(self, formulas: Array, problems: Array, tolerance: float | None = None) -> Array:
        """Test whether each formula [R, T] gives the answer of its problem."""
        formulas = np.array(formulas, SYMBOL, order="C")
        values = execute(formulas, np.array(problems), self.values, self.symbols.first_leaf)
        allowed = (tolerance or self.tolerance) + self.roundings[problems]
        return abs(values - self.answers[problems]) < allowed

    def formula(self, tree: Expr | None) -> Formula:
        """Encode a tree. The formula is empty if these symbols cannot write it."""
        formula = tuple(ids[0] for ids in (tree and self.symbols.encode(tree)) or [])
        return formula if max(formula, default=0) < self.values.shape[1] else ()

    def annotation(self, example: Example | WorkedExample) -> Formula:
        """Encode the example's equation, if it has one."""
        return self.formula(example.equation if isinstance(example, WorkedExample) else None)


def template_of(question: Question) -> tuple[str | None, ...]:
    """Return a question's template: its words in lower case, with None for each number."""
    tokens = enumerate(question.tokens)
    return tuple(None if at in question.positions else token.lower() for at, token in tokens)


def padded(formulas: Sequence[Formula], width: int = 1) -> Array:
    """Stack formulas as rows of at least `width` ids, padded with END."""
    rows = np.full((len(formulas), max([width, *map(len, formulas)])), END, SYMBOL)
    for row, formula in zip(rows, formulas, strict=True):
        row[: len(formula)] = formula
    return rows


def unpadded(row: Array) -> Formula:
    return tuple(row[row != END].tolist())
