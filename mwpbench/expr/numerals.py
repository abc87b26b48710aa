"""The grammar of written numbers, shared by problem texts, equations, answers and options."""

import math
import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["plain", "percent", "fraction"]

INTEGER = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+"
DECIMAL = rf"(?:(?:{INTEGER})(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
# `10 000`, but not the two numbers of "3 200-page books".
SPACED_THOUSANDS = (
    r"(?<![0-9.,/])[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9/]|,[0-9]|-[a-z])(?:\.[0-9]+)?"
)
EXPONENT = r"(?:[eE][-+]?[0-9]+)"
# Math23K writes (3/4) in texts and ((3)/(4)) in answers; digits in front make a mixed number.
BRACKETED_FRACTION = r"(?:\([0-9]+/[0-9]+\)|\(\([0-9]+\)/\([0-9]+\)\))"

_VULGAR = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅕": "1/5", "⅖": "2/5"}
_VULGAR |= {"⅗": "3/5", "⅘": "4/5", "⅙": "1/6", "⅚": "5/6", "⅛": "1/8", "⅜": "3/8", "⅝": "5/8"}
_VULGAR |= {"⅞": "7/8"}
# Not NFKC, which would read the ² of m² as a digit and the ， between two numbers as a separator.
_PLAIN_FORMS = str.maketrans(
    dict(zip("０１２３４５６７８９％（）＋－＊／＝−–⁄", "0123456789%()+-*/=--/", strict=True))
    | {character: f"({fraction})" for character, fraction in _VULGAR.items()}
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
)
# Between narrow digits ， usually separates the items of a list, and no item starts with 0.
_WIDE_THOUSANDS = re.compile(
    r"(?<=[０-９])(?<![０-９]{3})，(?=[０-９]{3}(?![０-９]))|(?<=\d)，(?=[0０]\d\d(?!\d))"
)


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number in a text: its value and its spelling."""

    value: float
    spelling: str

    @property
    def kind(self) -> Kind:
        if "%" in self.spelling:
            return "percent"
        return "fraction" if "/" in self.spelling else "plain"


def normalise(text: str) -> str:
    """Rewrite full-width digits, typographic signs and ½ in the forms that the patterns know."""
    if text.isascii():
        return text
    text = _WIDE_THOUSANDS.sub(",", text)
    return re.sub(r"(?<=[0-9])．(?=[0-9])", ".", text.translate(_PLAIN_FORMS))


def numeral_value(spelling: str, *, percent: float = 0.01) -> float | None:
    """The value of a matched number, fraction, ratio or mixed number; None if it has none.

    `percent` is what a trailing % multiplies by.
    """
    if "/" not in spelling:
        spelling = spelling.replace(" ", "")  # as in `10 000`
    parts = [float(part.replace(",", "")) for part in re.findall(f"{DECIMAL}{EXPONENT}?", spelling)]
    match parts:
        case [value]:
            pass
        case [top, bottom] if bottom:
            value = top / bottom
        case [whole, top, bottom] if bottom:
            value = whole + top / bottom
        case _:
            return None
    if "%" in spelling:
        value /= 1 / percent  # dividing by 100 rounds correctly; multiplying by 0.01 does not
    if not math.isfinite(value):
        return None
    return -value if spelling.lstrip().startswith("-") else value


def format_number(value: float) -> str:
    """The shortest spelling that reads back as `value`."""
    return repr(float(value)).removesuffix(".0")
