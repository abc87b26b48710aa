"""Multiple-choice options: splitting their text, reading their values, choosing the nearest."""

import hashlib
import re
from collections.abc import Sequence
from string import ascii_lowercase

from mwpbench.expr.numerals import DECIMAL, normalise, numeral_value
from mwpbench.expr.words import WHOLE_IN_ENGLISH, english_value

LETTERS = ascii_lowercase

# MathQA's options were tokenised, so spaces fall inside numbers: `- 7 / 2`, `1 , 400`, `20 000`.
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])(?: ?, ?| )(?=[0-9]{3}(?![0-9]| ?/))")
_LAKHS = re.compile(r"(?<=[0-9]) ?, ?(?=[0-9]{2} ?, ?[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(
    rf"""(?:(?<![a-z]\ )(?<![a-z])-\ ?[$]?\ ?)?(?:
        [0-9]+\ [0-9]+\ ?/\ ?[0-9]+
      | [0-9]+\ ?[(\[]\ ?[0-9]+\ ?/\ ?[0-9]+\ ?[)\]]
      | {DECIMAL}\ ?[/:]\ ?{DECIMAL}
      | {DECIMAL}
    )""",
    re.VERBOSE,
)


def split_options(text: str) -> tuple[str, ...]:
    """Split `a ) 5 , b ) 6 , …`, or the same as a quoted list, into options without labels."""
    options: list[str] = []
    rest = " ".join(text.split())
    between = ", ?" if re.search(r", ?['\"]?b ?\)", rest, re.IGNORECASE) else " "
    for letter in LETTERS:
        start = between if options else r"^\[? ?"
        # Labels are sometimes doubled (`a ) a ) 5`).
        label = re.search(rf"{start}['\"]?{letter} ?\)(?: ?{letter} ?\))?", rest, re.IGNORECASE)
        if label is None:
            break
        options.append(rest[: label.start()])
        rest = rest[label.end() :]
    if not options:
        return ()
    rest = re.sub(r"['\"]\s*\]\s*$", "", rest)
    return tuple(option.strip(" ,'\"") for option in [*options[1:], rest])


def option_value(option: str) -> float | None:
    """Read an option's first number, fraction, mixed number or ratio, ignoring units and %."""
    text = _SPACED_THOUSANDS.sub("", _LAKHS.sub("", normalise(option).lower()))
    text = re.sub(r"^\. (?=[0-9])", ".", text)
    found = _NUMBER.search(text)
    if found:
        return numeral_value(found[0])
    spelled = WHOLE_IN_ENGLISH.search(text)
    return english_value(spelled[0]) if spelled else None


def choose_option(value: float | None, options: Sequence[str], key: str) -> str:
    """The letter of the option nearest to `value`; the first, on a tie.

    Without a value, or any option that has one, it is a guess that depends only on `key`.
    """
    distances = [
        (abs(number - value), index)
        for index, number in enumerate(map(option_value, options))
        if number is not None and value is not None
    ]
    if distances:
        return LETTERS[min(distances)[1]]
    return LETTERS[int.from_bytes(hashlib.sha256(key.encode()).digest()) % len(options)]
