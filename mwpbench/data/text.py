"""Cutting a text into tokens and finding its numbers, by each dataset's own convention."""

import re
from dataclasses import dataclass

from mwpbench.data.problem import Question
from mwpbench.expr.numerals import (
    BRACKETED_FRACTION,
    DECIMAL,
    SIGN,
    normalise,
    numeral_value,
)


@dataclass(frozen=True)
class Convention:
    """What counts as a number, and how the text between numbers falls into words."""

    number: re.Pattern[str]
    word: re.Pattern[str] = re.compile(r"\S+")


_TOKEN_START = r"(?<!\S)"

# A token that starts with a number yields it; the rest, a unit, becomes the next token.
MATH23K = Convention(
    re.compile(rf"{_TOKEN_START}(?:[0-9]*\([0-9]+/[0-9]+\)|[0-9]+(?:\.[0-9]+)?%?)")
)
# A number may stand anywhere in a token, and % is a word of its own.
MAWPS = Convention(re.compile(rf"(?:{_TOKEN_START}-)?{DECIMAL}"))
# The formulas count every token that starts with a digit, whatever its commas.
MATHQA = Convention(re.compile(rf"{_TOKEN_START}[0-9]+(?:,[0-9]+)*(?:\.[0-9]+)?"))
# Text as people type it.
RAW = Convention(
    re.compile(
        rf"""{SIGN}?(?:
            [0-9]*{BRACKETED_FRACTION}
          | (?<![/0-9])(?:[0-9]+\ )?[0-9]+/[0-9]+(?![/0-9])
          | {DECIMAL}%?
        )""",
        re.VERBOSE,
    ),
    re.compile(r"[\u4e00-\u9fff]|'s\b|[^\W\u4e00-\u9fff]+|\S"),
)


def read_question(
    problem_id: str, text: str, convention: Convention, options: tuple[str, ...] = ()
) -> Question:
    plain = normalise(text) if convention is RAW else text
    tokens: list[str] = []
    numbers: list[float] = []
    positions: list[int] = []
    cursor = 0
    for found in convention.number.finditer(plain):
        spelling = found[0].replace(",", "") if convention is MATHQA else found[0]
        value = numeral_value(spelling)
        if value is None:
            continue
        tokens += convention.word.findall(plain[cursor : found.start()])
        numbers.append(value)
        positions.append(len(tokens))
        tokens.append(found[0])
        cursor = found.end()
    tokens += convention.word.findall(plain[cursor:])
    return Question(
        problem_id, " ".join(text.split()), tuple(tokens), tuple(numbers), tuple(positions), options
    )
