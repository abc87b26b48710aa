"""Finding the numbers in a written answer, in whichever way each is spelled."""

import math
import re
from dataclasses import dataclass
from functools import reduce

from mwpbench.expr import words
from mwpbench.expr.numerals import (
    BRACKETED_FRACTION,
    DECIMAL,
    EXPONENT,
    SPACED_THOUSANDS,
    numeral_value,
)

_LAKHS = r"[0-9]{1,2}(?:,[0-9]{2})+,[0-9]{3}(?![0-9])(?:\.[0-9]+)?"
_DIGITS = rf"(?:(?-x:{SPACED_THOUSANDS})|{_LAKHS}|{DECIMAL})"
_POWER = r"(?:\^(?:\(-?[0-9.]*[0-9]\)|-?[0-9]+(?:\.[0-9]+)?))+"
_ROOT_OR_PI = rf"(?:√{DECIMAL}|π)"
_TERM = (
    rf"""(?:{_DIGITS}(?:{EXPONENT}|(?:\ ?[×x*]\ ?10)?{_POWER}|\ ?{_ROOT_OR_PI})?|{_ROOT_OR_PI})"""
)
_ENGLISH_SCALE = "|".join(word for word in words.SCALES if word.isascii() and word != "k")
_CHINESE = rf"{words.WHOLE_IN_CHINESE}(?:{words.DECIMALS_IN_CHINESE})?"

# No number starts at a space or within a word. Saying so first spares most places all the rest.
_COULD_START = r"(?![ ]|(?<=[a-z])[a-z])"

_QUANTITY = re.compile(
    rf"""{_COULD_START}
    # A dash is a sign only where it cannot be a hyphen, a range, a bullet or a subtraction.
    (?P<sign>(?<![0-9a-z)%.月日年-])(?<![0-9)%]\ )[$€£¥]?-|(?<![0-9]\ )\b(?:minus|negative)\ |负)?
    [$€£¥₹]?(?P<percent_first>百分之)?
    (?:
        (?P<repeating>[0-9]*\.[0-9]*\\(?:overline|bar|dot)\{{[0-9]+\}}
          |[0-9]*\.[0-9]*?(?P<cycle>[0-9]{{1,3}}?)(?P=cycle)+(?=\.\.\.|…))
      | (?P<ratio>[0-9]+(?::[0-9]+)+)(?P<clock>(?=\ ?[ap]\.?m\b))?
      | (?P<mixed>(?:[0-9]+\ ?)?{BRACKETED_FRACTION}
          |[0-9]+\ (?:and\ )?[0-9]+/[0-9]+(?![0-9.]*[0-9/]))
      | (?:(?P<whole>[0-9]+|{_CHINESE})又)?(?P<parts>[0-9]+|{_CHINESE})
        分之(?P<share>[0-9]+|{_CHINESE})
      | (?P<bracket>\()?(?P<top>(?(bracket)-?){_TERM})(?:\ ?/\ ?(?P<bottom>-?{_TERM}))?
        (?(bracket)(?(bottom)\)|(?!)))
      | (?P<fraction>(?-x:{words.FRACTION_IN_ENGLISH})
          |\bhalf(?=\ an?\ (?:{_ENGLISH_SCALE})\b|\W*$)|一半)
      | (?P<english>(?-x:{words.WHOLE_IN_ENGLISH.pattern})
          |\ba(?=\ (?:{_ENGLISH_SCALE})\b))
        (?:\ point(?P<decimals>(?-x:{words.DIGITS_IN_ENGLISH})))?
      | (?P<chinese>{_CHINESE})
    )
    (?:\ and\ (?P<rest>(?-x:{words.FRACTION_IN_ENGLISH})))?
    (?:\ ?(?:an?\ )?(?P<scale>(?:(?:{_ENGLISH_SCALE})s?\ ?)+\b
        |{words.CHINESE_SCALE}|(?<=[0-9])k\b))?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# In "How many million…?" or "多少万元？" the scale is the unit of the answer, not part of it.
_SCALE_AS_UNIT = re.compile(
    rf"(?:how many|in|多少|几|何)\s*({_ENGLISH_SCALE}|{words.CHINESE_SCALE})", re.IGNORECASE
)
# In other languages, a word for a percentage asks for one if no number stands beside it.
ASKS_FOR_PERCENTAGE = re.compile(
    r"""(?:what|find|calculate)(?:\ \w+){0,3}\ (?:percent|%)|as\ a\ percent|百分之(?:几|多少)|多少%
    |百分比|(?:何|몇\ ?|กี่|сколько\ |wie\ ?viel\ )[%％]
    |(?<![0-9])(?<![0-9]\s)(?:prozent|pour\ ?cent|porcent|por\ ciento|percentua|procent|процент
      |відсот|yüzde|persen|phần\ trăm|asilimia|パーセント|퍼센트|เปอร์เซ็นต์|ร้อยละ|শতাংশ|শতকরা|శాతం
      |प्रतिशत|درصد)(?!\ ?[0-9])""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number found at `text[start:end]`."""

    start: int
    end: int
    number: float | None  # None if not finite, as with 1/0; for a percentage, the 20 of `20%`
    is_percentage: bool  # whether it has a percent sign or word
    in_words: bool  # whether it is written without digits

    def value(self, percent: float) -> float | None:
        """Its value in a dataset where 1% is written as `percent`: 0.01 or 1."""
        if self.number is None or not self.is_percentage:
            return self.number
        return self.number / (1 / percent)  # dividing by 100 rounds correctly; × 0.01 does not


def find_quantities(text: str, question: str = "") -> list[Quantity]:
    """Find the numbers in a text that is in `plain_notation`.

    A scale that `question` asks in, as in "How many million…?", is a unit and does not multiply.
    """
    units = {scale.lower() for scale in _SCALE_AS_UNIT.findall(question)}
    return [_quantity(terms, units) for terms in _compounds(text)]


def _compounds(text: str) -> list[list[re.Match[str]]]:
    """Find the numbers, each as its terms: `5万7000` and `2 million 400 thousand` have two."""
    compounds: list[list[re.Match[str]]] = []
    for found in _QUANTITY.finditer(text):
        if compounds and _goes_on(compounds[-1], found):
            compounds[-1].append(found)
        else:
            compounds.append([found])
    return compounds


def _goes_on(terms: list[re.Match[str]], found: re.Match[str]) -> bool:
    """Whether a number comes right after the terms, and fills the places below their last scale."""
    scaled = terms[-2] if len(terms) > 1 and terms[-1][0] == "零" else terms[-1]
    if not scaled["scale"] or found.string[terms[-1].end() : found.start()] not in ("", " "):
        return False
    number = _signed_number(found, set())
    return number is not None and 0 <= number < _place(scaled)


def _place(found: re.Match[str]) -> float:
    """The power of ten that a number's scale stands for; 0 if it has none, or one such as dozen."""
    scale = words.SCALES.get((found["scale"] or "").strip().lower(), 0)
    return scale if scale >= 100 else 0


def _quantity(terms: list[re.Match[str]], units: set[str]) -> Quantity:
    first = terms[0]
    last = terms[-1]
    number = _signed_number(first, units)
    if number and len(terms) > 1:
        parts = [_signed_number(term, set()) or 0 for term in terms[1:]]
        if len(last[0]) == 1 and not (terms[-2]["scale"] or "").isascii():
            parts[-1] *= _place(terms[-2]) / 10  # the 5 of 3万5 stands for thousands
        unit = _place(first) if first["scale"].strip().lower() in units else 1
        number = float(f"{number + math.copysign(sum(parts) / unit, number):.15g}")
    return Quantity(
        first.start(),
        last.end(),
        number,
        is_percentage=bool(last["percent"] or first["percent_first"]),
        in_words=not re.search("[0-9π]", first[0]),
    )


def _signed_number(found: re.Match[str], units: set[str]) -> float | None:
    try:
        number = _number(found) + words.english_value((found["rest"] or "").lower())
    except (ArithmeticError, ValueError):
        return None
    for scale in (found["scale"] or "").lower().split():
        if (name := scale.removesuffix("s")) not in units:
            number = float(f"{number * words.SCALES.get(name, math.nan):.15g}")
    if not math.isfinite(number):
        return None
    return -number if found["sign"] else number


def _number(found: re.Match[str]) -> float:
    """The value of a `_QUANTITY` match, before its sign, scale and "and a half" are applied."""
    if found["top"]:
        return _term(found["top"]) / _term(found["bottom"] or "1")
    if found["ratio"]:
        first, second = map(float, found["ratio"].split(":"))
        if found["ratio"].endswith(":00"):  # a full hour
            return first
        return first / second if found["clock"] is None else math.nan
    if found["mixed"]:
        value = numeral_value(found["mixed"])
        return math.nan if value is None else value
    if found["cycle"]:
        return float(found["repeating"] + found["cycle"] * 17)
    if found["repeating"]:
        start, cycle = re.split(r"\\\w+\{", found["repeating"][:-1])
        return float(start + cycle * 17)
    if found["parts"]:
        whole, parts, share = (_chinese(found[name] or "0") for name in ("whole", "parts", "share"))
        return whole + share / parts
    if found["chinese"]:
        return _chinese(found["chinese"])
    if found["fraction"]:
        return words.english_value(found["fraction"].lower().replace("一半", "half"))
    decimals = (f"{words.english_value(w):.0f}" for w in (found["decimals"] or "").lower().split())
    whole = words.english_value(re.sub("^a$", "one", found["english"].lower()))
    return whole + float("0." + "".join(decimals))


def _chinese(spelling: str) -> float:
    return float(spelling) if spelling.isascii() else words.chinese_value(spelling)


def _term(spelling: str) -> float:
    """The value of a decimal, perhaps with a power, a power of ten, a square root or π."""
    if spelling.isdecimal():
        return float(spelling)
    spelling = re.sub(r"[ ,()]", "", spelling)
    if scientific := re.fullmatch(r"(.+)[×xX*]10\^(-?[0-9]+)", spelling):
        return float("e".join(scientific.groups()))
    if "^" in spelling:
        levels = map(float, reversed(spelling.split("^")))
        return reduce(lambda exponent, base: math.pow(base, exponent), levels)
    factor, *symbol = re.split("([√πΠ])", spelling)
    number = float(f"{factor}1" if factor in ("", "-") else factor)
    if not symbol:
        return number
    return number * (math.sqrt(float(symbol[1])) if symbol[0] == "√" else math.pi)
