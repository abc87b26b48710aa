"""Rewriting the numbers of any language as English writes them, which the grammar of numbers knows.

Digits come from Unicode. Decimal marks, months and the words for a million or a percent come from
its CLDR, through Babel.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from mwpbench.languages import ENGLISH, FULLY_SUPPORTED, locale_of

# Full-width digits are left to `normalise`, which needs them to tell what a ， means.
_FOREIGN_DIGIT = re.compile(r"(?![0-9０-９])\d")
_SIGNS = str.maketrans({"٫": ".", "٬": ",", "٪": "%", "萬": "万", "億": "亿"})
# These look behind only after their first character, by which a search skips ahead.
_BRACED_MARK = re.compile(r"\{(?<=[0-9]\{)([.,])\}(?=[0-9])")  # LaTeX's way to keep it close
_SWISS_THOUSANDS = re.compile(r"['’](?<=[0-9].)(?=[0-9]{3}(?![0-9]))")

# A number of JSON has a decimal point in every language.
_WITH_MARKS = re.compile(r'[0-9](?<![0-9].)(?<![0-9][.,].)(?<!":.)(?<!": .)[0-9]*(?:[.,][0-9]+)+')
_COMMA_STYLE = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?")
_POINT_STYLE = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?")
_ENGLISH_ENDING = re.compile(r"\b(?:the )?(?:final )?answer is\b", re.IGNORECASE)
_ENGLISH_PROSE = re.compile(r"\b(?:the|therefore|and|each|she)\b", re.IGNORECASE)

# The scales that the grammar knows, by their value.
_SCALES = {10**3: " thousand", 10**4: "万", 10**5: " lakh", 10**6: " million", 10**7: " crore"}
_SCALES |= {10**8: "亿", 10**9: " billion", 10**12: " trillion"}
_SHORTEST_ABBREVIATION = 3  # letters: the M of `5 M` may be a unit
_NO_SCALE_AFTER_ALL = "(?!ธ|큼|각)"  # พันธุ์, 만큼 and 조각 only start like one
_HOW_MANY = (
    r"(?:\b(?:wie ?viele?n?|combien de|[cq]u[aá]nt[aeio]s?|сколько|hoeveel|in|en|em|в)"
    r"|몇|กี่|কত|ఎన్ని|कितने) ?"
)
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"


def in_english_notation(text: str, language: str, *, context: str | None = None) -> str:
    """Rewrite a text's numbers: `১,২০০` as `1,200`, and German `2,4 Millionen` as `2.4 million`.

    Args:
        context: The text that shows whether `1.250` is a thousand or one; by default `text`.
    """
    text = plain_digits(text)
    is_foreign = has_decimal_comma(language)
    usual_mark = _usual_mark(text if context is None else context) if is_foreign else "."

    def respelled(found: re.Match[str]) -> str:
        number = found[0]
        # Beside a decimal point, only such as `1.200.000` and `1.200,5` can mean nothing else.
        if not is_foreign and len(re.findall("[.,]", number)) == 1:
            return number
        mark_if_thousands = "," if "." in number else "."
        mark = _decimal_mark_of(number) or usual_mark or mark_if_thousands
        is_comma_style = mark == "," and _COMMA_STYLE.fullmatch(number)
        return number.replace(".", "").replace(",", ".") if is_comma_style else number

    text = _WITH_MARKS.sub(respelled, text)
    return text if language in FULLY_SUPPORTED else _with_english_words(text, language)


def unclear_number(text: str, language: str, *, context: str) -> str | None:
    """The first number of a text that could be a thousand or one, for all that `context` shows."""
    if not has_decimal_comma(language) or _mark_shown(context):
        return None
    numbers = _WITH_MARKS.findall(plain_digits(text))
    return next(
        (n for n in numbers if _COMMA_STYLE.fullmatch(n) and _POINT_STYLE.fullmatch(n)), None
    )


def plain_digits(text: str) -> str:
    """Rewrite the digits and separators of any script as ASCII."""
    if not text.isascii():
        text = _FOREIGN_DIGIT.sub(lambda found: str(unicodedata.decimal(found[0])), text)
        text = text.translate(_SIGNS)
    return _SWISS_THOUSANDS.sub("", _BRACED_MARK.sub(r"\1", text))


@cache
def has_decimal_comma(language: str) -> bool:
    """Whether a language writes four and a half as 4,5."""
    if language in FULLY_SUPPORTED:
        return False
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(locale_of(language)) == ","


def _decimal_mark_of(number: str) -> str | None:
    """The decimal mark that a number's writer uses; None if it fits both or neither, as `1.250`.

    Nobody writes three decimals that are all 0, so `42.000` shows a decimal comma.
    """
    fits_comma = bool(_COMMA_STYLE.fullmatch(number))
    fits_point = bool(_POINT_STYLE.fullmatch(number))
    if fits_comma != fits_point:
        return "," if fits_comma else "."
    return {".000": ",", ",000": "."}.get(number[-4:]) if fits_comma else None


def _usual_mark(text: str) -> str | None:
    """The decimal mark of a text whose language has a comma. Models often fall into English ways.

    It is None if just "the answer is" is English, as a prompt may ask, and nothing is divided.
    """
    if mark := _mark_shown(text):
        return mark
    rest = _ENGLISH_ENDING.sub("", text)
    if _ENGLISH_PROSE.search(rest) or (rest != text and re.search("[/÷]", text)):
        return "."
    return "," if rest == text else None


@lru_cache(maxsize=4)  # a whole column is the context of each of its cells
def _mark_shown(text: str) -> str | None:
    """The decimal mark that a text's numbers show; None if they show none, or both."""
    numbers = _WITH_MARKS.findall(plain_digits(text))
    marks = set(map(_decimal_mark_of, numbers)) - {None}
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class _Phrase:
    """A word beside a number, and the replacement that says the same in English."""

    pattern: re.Pattern[str]
    english: str


def _with_english_words(text: str, language: str) -> str:
    """Translate a text's phrases in one pass, since the English billion is a German word too."""

    def translated(found: re.Match[str]) -> str:
        phrase = next(phrase for phrase in _phrases(language) if phrase.pattern.fullmatch(found[0]))
        return phrase.pattern.sub(phrase.english, found[0])

    return _any_phrase(language).sub(translated, text)


@cache
def _any_phrase(language: str) -> re.Pattern[str]:
    alternatives = (phrase.pattern.pattern for phrase in _phrases(language))
    return re.compile("|".join(alternatives), re.IGNORECASE)


@cache
def _phrases(language: str) -> list[_Phrase]:
    """A language's words for scales, percent and months. Longer ones come first."""
    phrases = []
    forms = dict(_scale_forms(language)) | dict.fromkeys(_percent_forms(language), "%")
    for form in sorted(forms, key=lambda form: (-len(form), form)):
        before, _, after = form.partition("0")
        word = _word_pattern((before or after).strip())
        beside = rf"(?<!\w){word}\s?({_NUMBER})" if before else rf"([0-9])\s?{word}"
        phrases.append(_phrase(rf"{beside} ?", rf"\1{forms[form]} "))
        phrases.append(_phrase(rf"{_HOW_MANY}{word} ?", f"how many {forms[form].strip()} "))
    english_months = locale_of(ENGLISH).months["format"]["wide"]
    for month, name in locale_of(language).months["format"]["wide"].items():
        day_first = rf"([0-9])(?:\.|er)? (?:de )?{_word_pattern(name)}"
        phrases.append(_phrase(day_first, rf"\1 {english_months[month]}"))
    return phrases


def _phrase(pattern: str, english: str) -> _Phrase:
    return _Phrase(re.compile(pattern, re.IGNORECASE), english)


def _word_pattern(word: str) -> str:
    """Match a word, and no longer one. Scripts without capitals often join their words."""
    has_capitals = word.lower() != word.upper()
    pattern = re.escape(word).replace(r"\.", r"\.?")
    return pattern + (r"(?![^\W\d])" if has_capitals else _NO_SCALE_AFTER_ALL)


def _scale_forms(language: str) -> Iterator[tuple[str, str]]:
    """Yield a language's forms such as `0 Millionen`, each with its scale's name in the grammar."""
    formats = locale_of(language).compact_decimal_formats
    for length in "short", "long":
        for by_magnitude in formats.get(length, {}).values():
            for magnitude, written in by_magnitude.items():
                form = " ".join(written.pattern.partition(";")[0].replace("'", "").split())
                word = form.strip("0 .")
                is_clear = length == "long" or len(word) >= _SHORTEST_ABBREVIATION
                name = _SCALES.get(int(magnitude))
                if name and word and is_clear and form.count("0") == 1:
                    yield form, name


def _percent_forms(language: str) -> set[str]:
    """A language's forms such as `0 Prozent`, in each grammatical number."""
    from babel.units import format_unit

    spelled = (format_unit(n, "concentr-percent", locale=locale_of(language)) for n in (1, 2, 5))
    forms = {" ".join(re.sub("[0-9]", "0", text).split()) for text in spelled}
    return {form for form in forms if form.count("0") == 1 and "%" not in form}
