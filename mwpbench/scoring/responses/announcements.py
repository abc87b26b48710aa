"""The third step: finding the places where a response announces its answer."""

import re
from dataclasses import dataclass

from mwpbench.scoring.responses import vocabulary

_JSON_FIELD = re.compile(
    r"""["'](?:(?:final[_ ]?)?answer|答案|result(?!.*answer["']))["']\s*:\s*"""
    r"""("(?:[^"\\]|\\.)*"|'[^']*'|[^,}\n]*(?:,[0-9]{3})*)""",
    re.IGNORECASE,
)
# These enclose the answer, each in its one group.
_ENCLOSURES = [
    r"\\(?:boxed|fbox|framebox)\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}",
    r"<(?:final_?)?answer>((?:(?!</?(?:final_?)?answer>)[\s\S])*)",
    r"<\|begin_of_box\|>([^<]*)",
]
# The answer follows these.
_LEAD_INS = [
    # GSM8K's mark, unless it starts a heading of Markdown.
    r"(?<!\#)\#{4}(?!\#)(?!\ *\**(?:[0-9]+[.)]\**\ +\w|[^\W\d]{3}|[\u4e00-\u9fff]))",
    r"""\banswer\b(?:\ \([^()\n]{1,40}\)|\ (?:to|for|in)\ [^.:=\n]{1,60}?(?=\ is\b))?[*_]*
    (?:,?\ (?:therefore,?\ |then,?\ )?(?:is|(?:would|will|should|must)\ be)\b
      |\ ?[:：=]|\ -\ |\ *(?=\n))""",
    r"\b(?:correct|final)\ (?:option|choice|total|result|value|number|amount)\ is\b",
    r"答案[*]*[是为:：]?|答[*]*[:：]|(?:故|应)选",
    rf"""{vocabulary.ANSWER}(?:\ ?{vocabulary.FINAL})?[*_]*
    (?:\ ?[:：=ঃ]|\ ?{vocabulary.IS}|\ [-—]\ |\ *(?=\n)|\ (?=[0-9]))""",
    # Steps have results too, so this one must be followed by nothing but labelled facts.
    r"""(?<![^\n])[*#\ ]*(?:final\ )?(?:result|output)[*]*:
    (?=[^\n=]*[0-9][^\n=]*
      (?:\n+(?![*\ ]*(?:total|sum|so)\b)[^\n:=0-9]{1,30}:[^\n=]{1,30}){0,9}\s*\Z)""",
]
# None starts within a word or at its end. Saying so first spares most places all the rest.
_COULD_START = r"(?!(?<=[a-z])[a-z ])"
_ANNOUNCEMENT = re.compile(
    f"{_COULD_START}(?:{'|'.join([*_ENCLOSURES, *_LEAD_INS])})", re.IGNORECASE | re.VERBOSE
)


@dataclass(frozen=True, slots=True)
class Announcement:
    """A place where a response says that its answer is there, or comes next."""

    start: int
    enclosed: str | None  # what it encloses, if it is a box, a tag or a field
    following: str  # the text after it, up to the next one


def find_announcements(text: str) -> list[Announcement]:
    """Find the announcements, in order. If JSON has a field for the answer, no other counts."""
    found = list(_JSON_FIELD.finditer(text)) or list(_ANNOUNCEMENT.finditer(text))
    ends = [*(match.start() for match in found), len(text)][1:]
    return [
        Announcement(
            start=match.start(),
            enclosed=match[match.lastindex] if match.lastindex else None,
            following=text[match.end() : end],
        )
        for match, end in zip(found, ends, strict=True)
    ]
