"""A problem as tokens that can be moved, added or respelled, with its equation kept in step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mwpbench.expr.tree import Expr, Slot, Symbol
from mwpbench.problem import Problem, Question


@dataclass(frozen=True)
class Token:
    word: str
    spaced: bool = True  # whether a space comes before it
    value: float | None = None  # if it is a number
    slot: int | None = None  # which of the original text's numbers it is


@dataclass(frozen=True)
class Text:
    problem: Problem
    language: str
    tokens: list[Token]

    @classmethod
    def of(cls, problem: Problem, language: str) -> "Text":
        question, tokens, cursor = problem.question, [], 0
        slots = {position: slot for slot, position in enumerate(question.positions)}
        for position, word in enumerate(question.tokens):
            spaced = question.text[cursor : cursor + 1] == " "
            start = cursor + spaced
            if not question.text.startswith(word, start):  # it was normalised
                spaced = True
            found = question.text.find(word, cursor, start + len(word) + 8)
            cursor = found + len(word) if found >= 0 else cursor
            slot = slots.get(position)
            tokens.append(
                Token(word, spaced, None if slot is None else question.numbers[slot], slot)
            )
        if tokens:  # the first may be moved behind another
            spaced = language == "en" or all(token.spaced for token in tokens[1:4])
            tokens[0] = replace(tokens[0], spaced=spaced)
        return cls(problem, language, tokens)

    @property
    def is_tokenised(self) -> bool:
        """Whether the text has spaces between all its words and signs, as most datasets' have."""
        return (
            sum(token.spaced for token in self.tokens) >= 0.9 * len(self.tokens)
            and self.tokens[-1].spaced
        )

    def rewritten(self, tokens: Sequence[Token]) -> Problem:
        """The problem with these tokens. They must hold every number that its equation uses."""
        numbers = [(at, token) for at, token in enumerate(tokens) if token.value is not None]
        new_slot = {token.slot: slot for slot, (_, token) in enumerate(numbers)}

        def moved(symbol: Symbol) -> Symbol:
            if not isinstance(symbol, Slot):
                return symbol
            return Slot(new_slot[symbol.index], tuple(new_slot[twin] for twin in symbol.twins))

        old, equation = self.problem.question, self.problem.equation
        question = Question(
            old.id,
            "".join(" " * token.spaced + token.word for token in tokens).strip(),
            tuple(token.word for token in tokens),
            tuple(float(token.value or 0) for _, token in numbers),
            tuple(at for at, _ in numbers),
            old.options,
        )
        equation = equation and Expr(tuple(map(moved, equation.prefix)))
        return replace(self.problem, question=question, equation=equation)
