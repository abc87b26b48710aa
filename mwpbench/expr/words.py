"""Numbers that are written out in English or Chinese words."""

import re

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_UNITS += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_UNITS.split())}
_VALUES |= {word: 20 + 10 * rank for rank, word in enumerate(_TENS.split())}
_WORD = "|".join(_VALUES)
_DENOMINATORS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5}
_DENOMINATORS |= {"sixth": 6, "seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12}

# Words that multiply the number before them.
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7}
SCALES |= {"billion": 1e9, "trillion": 1e12, "百": 100, "千": 1e3, "万": 1e4, "亿": 1e8}
SCALES |= {"k": 1e3, "十万": 1e5, "百万": 1e6, "千万": 1e7, "万亿": 1e12}

WHOLE_IN_ENGLISH = re.compile(
    rf"\b(?:{_WORD})\b(?:(?:[ -]+(?:hundred|thousand|million)(?: and)?|[ -]+(?:{_WORD}))\b)*"
)
# "Three quarters" alone may be coins, and "a third" an ordinal, so those need "of" or a hyphen.
_DENOMINATOR = f"(?:{'|'.join(_DENOMINATORS)})s?"
FRACTION_IN_ENGLISH = (
    rf"\b(?:(?:{_WORD})(?:-| (?!quarters(?! of)))|an? (?=half|\w+ of)|(?<=and )an? )"
    rf"{_DENOMINATOR}\b"
)
DIGITS_IN_ENGLISH = rf"(?: (?:{_WORD})\b)+"

_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")}
_CHINESE_DIGITS |= {"〇": 0, "两": 2}
_DIGIT = f"[{''.join(_CHINESE_DIGITS)}]"
# The 千 of 千米 and 千克 belongs to the unit.
CHINESE_SCALE = "(?:[十百千]万|万亿|[万亿]|百(?!分)|千(?![米克瓦卡焦]))"
_PLACES = rf"(?:{_DIGIT}|十|百(?!分)|千(?![米克瓦卡焦]))"
# A last 万 or 亿 is left to the scale, since it may be the unit that the question asks for.
WHOLE_IN_CHINESE = rf"(?:{_DIGIT}|十)(?:亿{_PLACES}+万|[万亿](?={_DIGIT})|{_PLACES})*"
DECIMALS_IN_CHINESE = rf"点{_DIGIT}+(?!十)"


def english_value(phrase: str) -> float:
    """The value of a lower-case whole number or fraction, such as `two hundred and one`."""
    total = group = 0.0
    for word in re.findall(r"[a-z]+", phrase):
        if denominator := _DENOMINATORS.get(word) or _DENOMINATORS.get(word.removesuffix("s")):
            return (total + group or 1) / denominator
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group


def chinese_value(phrase: str) -> float:
    """The value of a number such as 三百零五, 两千五 or 三点一四."""
    whole, _, decimals = phrase.partition("点")
    total = section = digits = 0.0
    place = 1.0  # of the last digit: the 五 of 两千五 stands for hundreds
    for character in whole:
        if character in _CHINESE_DIGITS:
            digits = 10 * digits + _CHINESE_DIGITS[character]
            place = place if digits else 1
            continue
        scale = SCALES.get(character, 10)
        if character in "万亿":
            total, section = total + (section + digits) * scale, 0
        else:
            section += (digits or 1) * scale
        digits, place = 0, scale / 10
    fraction = float("0." + "".join(str(_CHINESE_DIGITS[digit]) for digit in decimals))
    return total + section + digits * (place if digits < 10 else 1) + fraction
