"""A problem, and the parts of it that a solver may see.

These are separate types, none a subclass of another, so that a type checker refuses code that
hands a solver more than it is allowed.
"""

import re
from dataclasses import dataclass

from mwpbench.expr.numerals import Numeral
from mwpbench.expr.tree import Expr


@dataclass(frozen=True, slots=True)
class Question:
    """A problem without its answer or equation. `tokens[positions[i]]` spells `numbers[i]`."""

    id: str
    text: str
    tokens: tuple[str, ...]
    numbers: tuple[float, ...]
    positions: tuple[int, ...]
    options: tuple[str, ...] = ()

    @property
    def numerals(self) -> tuple[Numeral, ...]:
        spellings = (self.tokens[position] for position in self.positions)
        return tuple(map(Numeral, self.numbers, spellings))


@dataclass(frozen=True, slots=True)
class Example:
    """What an answer-only method learns from."""

    question: Question
    answer: float | None


@dataclass(frozen=True, slots=True)
class WorkedExample:
    """What a supervised method learns from."""

    question: Question
    answer: float | None
    equation: Expr | None


@dataclass(frozen=True, slots=True)
class Problem:
    """All that a dataset says about one problem. Only the harness holds these.

    Attributes:
        answer: None if the gold answer has no number.
        equation: None if the dataset's equation is missing or unusable; `flaw` then says why.
        correct: The right option's letter, for a multiple-choice problem.
        group: Shared by related problems, which the statistics do not treat as independent.
    """

    question: Question
    answer: float | None
    equation: Expr | None = None
    flaw: str | None = None
    correct: str | None = None
    group: str | None = None
    category: str | None = None


def masked_text(question: Question) -> str:
    """The text without its numbers, case and punctuation: problems that share it are twins."""
    numbers = set(question.positions)
    return " ".join(
        "#" if position in numbers else token.lower()
        for position, token in enumerate(question.tokens)
        if position in numbers or re.search(r"\w", token)
    )
