"""Cutting a text into tokens and finding its numbers, by each dataset's own convention."""

import re
from dataclasses import dataclass

from mwpbench.data.problem import Question
from mwpbench.expr.answers import IN_WORDS, numbers_in_words
from mwpbench.expr.numerals import (
    BRACKETED_FRACTION,
    DECIMAL,
    EXPONENT,
    SIGN,
    normalise,
    numeral_value,
)


@dataclass(frozen=True)
class Convention:
    """What counts as a number, and how the text between numbers falls into words."""

    number: re.Pattern[str]
    word: re.Pattern[str] = re.compile(r"\S+")
    as_typed: bool = False


_TOKEN_START = r"(?<!\S)"

# A token that starts with a number yields it; the rest, a unit, becomes the next token.
MATH23K = Convention(
    re.compile(rf"{_TOKEN_START}(?:[0-9]*\([0-9]+/[0-9]+\)|[0-9]+(?:\.[0-9]+)?%?)")
)
# A number may stand anywhere in a token, and % is a word of its own.
MAWPS = Convention(re.compile(rf"(?:{_TOKEN_START}-)?{DECIMAL}"))
# The formulas count every token that starts with a digit, whatever its commas.
MATHQA = Convention(re.compile(rf"{_TOKEN_START}[0-9]+(?:,[0-9]+)*(?:\.[0-9]+)?"))
# SVAMP's slots, once they are filled in.
SLOTTED = Convention(re.compile(rf"{_TOKEN_START}-?{DECIMAL}{EXPONENT}?(?!\S)"))


def _typed(percent: str = "", words: str = "") -> Convention:
    number = rf"""{SIGN}?(?:
        [0-9]*{BRACKETED_FRACTION}
      | (?<![/0-9])(?:[0-9]+\ )?[0-9]+/[0-9]+(?![/0-9])
      | {DECIMAL}{percent}
    )"""
    word = re.compile(r"[\u4e00-\u9fff]+|'s\b|[^\W\u4e00-\u9fff]+|\S")
    return Convention(re.compile(f"(?x:{number}){words}"), word, as_typed=True)


# Text as people type it. A run's record names its convention, so these names stay.
RAW = _typed("%?")
TYPED = {
    "raw": RAW,
    "percent-apart": _typed(),
    "spelled": _typed(words=f"|(?i:{IN_WORDS.pattern})"),
}


def read_question(
    problem_id: str, text: str, convention: Convention, options: tuple[str, ...] = ()
) -> Question:
    """Chinese words are as the text's spaces have them: see `segmented`."""
    plain = normalise(text) if convention.as_typed else text
    tokens: list[str] = []
    numbers: list[float] = []
    positions: list[int] = []
    cursor = 0
    for found in convention.number.finditer(plain):
        spelling = found[0].replace(",", "") if convention is MATHQA else found[0]
        spelled = spelling[0].isalpha()
        value = numbers_in_words(spelling.lower())[0] if spelled else numeral_value(spelling)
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
