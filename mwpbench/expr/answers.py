"""Reading the value of a written answer, and the one comparison of two answers."""

import re

from mwpbench.expr.numerals import (
    BRACKETED_FRACTION,
    DECIMAL,
    EXPONENT,
    SIGN,
    normalise,
    numeral_value,
)

TOLERANCE = 1e-4

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_UNITS += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_UNITS.split())}
_WORD_VALUES |= {word: 20 + 10 * rank for rank, word in enumerate(_TENS.split())}
_SCALES = {"hundred": 100, "thousand": 1_000, "million": 1_000_000}
_WORD = "|".join(_WORD_VALUES)
IN_WORDS = re.compile(
    rf"\b(?:{_WORD})\b(?:(?:[ -]+(?:{'|'.join(_SCALES)})(?: and)?|[ -]+(?:{_WORD}))\b)*"
)

_NUMBER = re.compile(
    rf"""{SIGN}?[$€£¥]?(?:
        (?:[0-9]+\ ?)?{BRACKETED_FRACTION}
      | [0-9]+\ [0-9]+/[0-9]+
      | {DECIMAL}\ ?/\ ?{DECIMAL}
      | {DECIMAL}{EXPONENT}?
    )(?:\ ?%)?""",
    re.VERBOSE,
)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_ANNOUNCEMENT = re.compile(r"####|\banswer\s*(?:is\b|[:=])|答案|答[:：]")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\s*\{\s*([0-9]+)\s*\}\s*\{\s*([0-9]+)\s*\}")
_UNIT_POWER = re.compile(r"(?<=[a-z}])\^\{?[23]\}?|(?<=[0-9 ][a-z]m)[23]\b")


def same_answer(value: float | None, gold: float | None) -> bool:
    """Whether `value` is right. Nothing equals a missing value, not even another."""
    return value is not None and gold is not None and abs(value - gold) < TOLERANCE


def read_answer(text: str, *, percent: float = 0.01) -> float | None:
    r"""The number that `text` gives as its answer, or None.

    That is the one in the last `\boxed{}`, else the first after the last announcement (`####`,
    "answer is"), else the last in the text. Number words count only where there are no digits.
    `percent` is what a trailing % multiplies by.
    """
    text = _plain(text)
    boxed, announced = _BOXED.findall(text), _ANNOUNCEMENT.split(text)
    if boxed:
        values = _values(boxed[-1].rpartition("=")[2], percent)[:1]
    elif len(announced) > 1:
        line = announced[-1].strip().partition("\n")[0]
        values = _values(line.rpartition("=")[2], percent)[:1] or _values(text, percent)
    else:
        values = _values(text, percent)
    return values[-1] if values else None


def is_unambiguous(text: str) -> bool:
    """Whether it has one value, or says which of several is the answer. A gold answer must."""
    text = _plain(text)
    if _BOXED.search(text) or _ANNOUNCEMENT.search(text):
        return True
    return len(_values(text.rpartition("=")[2], 0.01)) == 1


def numbers_in_words(text: str) -> list[float]:
    """The whole numbers that a lower-case English text spells out."""
    values = []
    for phrase in IN_WORDS.findall(text):
        total = group = 0.0
        for word in re.findall(r"[a-z]+", phrase):
            if word == "hundred":
                group *= 100
            elif word in _SCALES:
                total, group = total + group * _SCALES[word], 0
            else:
                group += _WORD_VALUES.get(word, 0)
        values.append(total + group)
    return values


def _plain(text: str) -> str:
    text = normalise(text).lower().replace("\\%", "%").replace("\\$", "$").replace("{,}", ",")
    return _UNIT_POWER.sub("", _LATEX_FRACTION.sub(r"(\1/\2)", text))


def _values(text: str, percent: float) -> list[float | None]:
    in_digits = [numeral_value(found, percent=percent) for found in _NUMBER.findall(text)]
    return in_digits or [*numbers_in_words(text)]
