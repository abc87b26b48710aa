"""Finding the number that a passage of prose concludes with."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial

from mwpbench.expr.quantities import ASKS_FOR_PERCENTAGE, Quantity, find_quantities
from mwpbench.scoring.responses import vocabulary

_SENTENCE_END = re.compile(
    r"""\n|(?<=[。！？।؟])|(?<=[.!?])(?<!\b(?:Rs|Mr|Ms|Dr)\.)
    (?<!\b(?:Mrs|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\.)(?<!\bSept\.)\s+""",
    re.VERBOSE,
)
_ASIDE = re.compile(
    rf"""\W*(?:{vocabulary.CHECK}
    |(?:let(?:'s|\ us|\ me)\ |to\ |i\ |we\ can\ )?(?:double.)?(?:check|verif)
    |note\b|confidence|(?:that|this|it)\ took\ \w+\ steps|[检验]验|验算|注[：意])""",
    re.IGNORECASE | re.VERBOSE,
)
GIVING_UP = re.compile(
    r"""(?:can\ ?not|can't|unable\ to|impossible\ to|not\ possible\ to|no\ one\ can|no\ way\ to)
    (?:\ be|\ \w+ly)*\ (?:solve|determine|answer|tell|calculate|know|say|find|provide)
    |(?:not\ (?:have\ |provide\ )?enough|insufficient|need\ more)\ (?:information|data)
    |(?:无法|不能)(?:确定|计算|解答|回答|求|得)|(?:条件|信息)不足""",
    re.IGNORECASE | re.VERBOSE,
)
# Numbers that name something or are figures of speech, by what stands before or after them.
_NAME_BEFORE = re.compile(
    r"(?:\b(?:step|part|question|method|option|equation|case|error|http|code)\W{0,2}"
    r"|[第#]|步骤|(?<![0-9 ])\b(?!(?:r[smp]|ksh|tk|usd|eur)$)[a-z]+_?)$",
    re.IGNORECASE | re.ASCII,
)
_STEP_BEFORE = re.compile(rf"(?<!\w){vocabulary.STEP} ?$", re.IGNORECASE)
_NAME_AFTER = re.compile(r"\ (?:decimal|significant)|\ d\.p\.|位小数|[角边]形", re.IGNORECASE)
_IDIOM = re.compile(
    r"""\b(?:no|this|that|each|every|any|the|which|another)\ one\b|\bone\ (?:of|can|could|would)\b
    |一[共些起样定般直下步致切]|十分(?![钟之])|[每这那哪同另其下上之统]一|四舍五入""",
    re.IGNORECASE | re.VERBOSE,
)
_BRACKETS = re.compile(r"\([^()]*\)")
_REASON = re.compile(
    r"""(?:\b(?:since|because|given\ that|assuming|counting|including|out\ of|instead\ of
    |rather\ than|if|so\ that|in\ order\ to)\b
    |,\ (?:as|not)\b|因为|由于|其中)(?:[^,，;]|,(?=[0-9]))*""",
    re.IGNORECASE | re.VERBOSE,
)
THEREFORE = re.compile(
    r"(?:^\W*|[,;:] |\band )so\b(?! that| far)"
    rf"|\b(?:therefore|thus|hence|for a total of)\b|所以|因此|{vocabulary.THEREFORE}",
    re.IGNORECASE,
)
# Where the decimal mark is a point, `4,5` may be one number or two.
_STRAY_COMMA = re.compile(
    r"(?<![0-9,.])-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})(?![0-9]|[,.][0-9]| ?[-+*/×÷=]|[\u4e00-\u9fff])"
)
_BOLD = re.compile(r"\*\*[^*]+\*\*")
_EQUALS = re.compile(r"[=≈]")
_AFTER_EQUALS = re.compile(r"[=≈][\s$*]*$")
_CIRCUMSTANCE = re.compile(
    r"""\b(?:(?:in|after|for|per|over|during|on|at|from|than|with|by|the|every|all|using|across
    |among|before|once|when|of\ (?:the|his|her|their|its))
    (?:\ (?:\w+ing|the|his|her|their|its|those|these|other|original|leftover|last|first|only))*
    )\ [$€£]?$""",
    re.IGNORECASE | re.VERBOSE,
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"(?:3[01]|[12][0-9]|0?[1-9])(?![0-9]|[.,][0-9])(?:st|nd|rd|th)?"
_DATE_OR_TIME = re.compile(
    rf"""\b(?:{_MONTH}\.?\ (?:the\ )?{_DAY}(?:\ (?:and|to)\ {_DAY}(?!\ \w))?
      |{_DAY}\ (?:of\ )?{_MONTH}|{_MONTH}(?=\ [0-9]{{4}}))(?:,?\ (?:19|20)[0-9]{{2}}\b)?
    |\b[0-9]+(?:st|nd|rd|th)\b|\b(?i:on|day|week)\ {_DAY}(?:/[0-9/]+|(?!\ ?\w))
    |\b(?i:in|since|by|from|to|and|of)\ (?:19|20)[0-9]{{2}}\b(?!\ [a-z]+s\b)
    |\b[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}\b|\b[0-9:]+\ ?(?i:[ap]\.?m\b|o'clock)
    |[0-9]+[月월]\ ?[0-9]+[日号일]|[0-9]{{4}}[年년]""",
    re.VERBOSE,
)
_ASKS_FOR_DATE = re.compile(
    r"\b(?:wh(?:at|ich) (?:day|date|year|time|place)|when (?:will|did|does|was|is))\b"
    r"|\b(?:latest|earliest)\b|几[月号点]|哪",
    re.IGNORECASE,
)
_RESTATEMENT = re.compile(r",? \(?(?:or|i\.e\.,?|that is,) (?:about |approximately )?$")
_HOW_MANY = re.compile(r"how m(?:any|uch) (\w+?)s?\b|\bin (\w+)s[,?]|(?:多少|几)(\w)")
_MEASURES = {
    "how long does": "(?:second|minute|hour|day|week|month|year)",
    "how long will": "(?:second|minute|hour|day|week|month|year)",
    "how far": "(?:mile|kilomet|km|met[er]|feet|yard)",
    "how old": "year",
}
_LONGEST_SENTENCE = 5_000
_CONTEXT = 32  # characters beside a number in which such words are looked for


class Prose:
    """Finds results in a response's text, knowing which numbers the problem gave."""

    def __init__(self, text: str, question: str) -> None:
        """Both texts are in `plain_notation`."""
        self._text = text
        self._question = question

    @cached_property
    def givens(self) -> set[float | None]:
        """The numbers that the problem states."""
        return {quantity.number for quantity in find_quantities(self._question)}

    @cached_property
    def _results(self) -> dict[float | None, int]:
        """The numbers that stand just after an equals sign, each with its last such place."""
        found = self.numbers(self._text)
        return {q.number: q.start for q in found if _follows(_AFTER_EQUALS, self._text, q)}

    def has_asked_itself(self, place: int) -> bool:
        """Whether the text before this place has a question that is not the problem's own."""
        before = self._text[:place].replace(self._question, "")
        return "?" in before or "？" in before

    def numbers(self, text: str) -> list[Quantity]:
        """Find the quantities in a text, except labels and idioms such as "Step 2" and "no one"."""
        idioms = [found.span() for found in _IDIOM.finditer(text)]
        return [
            q
            for q in find_quantities(text, self._question)
            if not (
                _follows(_NAME_BEFORE, text, q)
                or _follows(_STEP_BEFORE, text, q)
                or _NAME_AFTER.match(text, q.end)
                or (q.in_words and _within(q, idioms))
            )
        ]

    def is_asked_for(self, sentence: str, quantity: Quantity) -> bool:
        """Whether the number is of the kind that "How many …" or "What percent …" asks for."""
        question = self._question.lower()
        if quantity.is_percentage:
            return bool(ASKS_FOR_PERCENTAGE.search(question))
        nouns = ["".join(groups) for groups in _HOW_MANY.findall(question)]
        after = sentence[quantity.end : quantity.end + _CONTEXT].lower()
        nouns = nouns or [units for asks, units in _MEASURES.items() if asks in question]
        return bool(nouns and re.match(rf"[* ]*(?:[a-z]+ )?{nouns[-1]}", after))

    def conclusion(self, passage: str) -> Quantity | None:
        """The result of the last sentence that states one; None if the passage gives up instead."""
        passage = re.sub(r"(?m)^[ #*]*\(?[0-9]{1,2}[.)]\**\s+(?=\S)", "", passage)
        gives_up = GIVING_UP.search(passage)
        doubtful = None
        for sentence in reversed(without_asides(passage)):
            if GIVING_UP.search(sentence) and not _EQUALS.search(sentence):
                return None
            if (found := self.numbers(sentence)) and not sentence.rstrip().endswith(("?", "？")):
                result = self._result(sentence, found)
                concludes = _EQUALS.search(sentence) or THEREFORE.search(sentence)
                if concludes or not (gives_up or (result.in_words and result.number == 1)):
                    return result
                doubtful = doubtful or result
        return doubtful

    def _result(self, sentence: str, found: list[Quantity]) -> Quantity:
        """Pick a sentence's result. One that is part of `4,5` has no value."""
        result = found[0] if len(found) == 1 else self._likeliest(sentence, found)
        is_part = _within(result, (match.span() for match in _STRAY_COMMA.finditer(sentence)))
        return replace(result, number=None) if is_part else result

    def _likeliest(self, sentence: str, found: list[Quantity]) -> Quantity:
        """Choose among several: each preference narrows `found`, unless it would leave none."""

        def spans(pattern: re.Pattern[str]) -> list[tuple[int, int]]:
            return [match.span() for match in pattern.finditer(sentence)]

        def last(pattern: re.Pattern[str]) -> int:
            ends = (end for _, end in spans(pattern) if end <= found[-1].start)
            return max(ends, default=0)

        asked_for = partial(self.is_asked_for, sentence)
        brackets = [(start + 1, end - 1) for start, end in spans(_BRACKETS)]
        reasons = spans(_REASON)
        bold = spans(_BOLD)
        dates = [] if _ASKS_FOR_DATE.search(self._question) else spans(_DATE_OR_TIME)
        found = _narrowed(found, lambda q: not _within(q, dates))
        found = _narrowed(found, lambda q: not _within(q, reasons))
        found = _narrowed(found, lambda q: asked_for(q) or not _within(q, brackets))
        start = max(last(THEREFORE), last(_EQUALS))

        def is_circumstance(quantity: Quantity) -> bool:
            return _follows(_CIRCUMSTANCE, sentence, quantity)

        opens_with_it = any(asked_for(q) and not is_circumstance(q) for q in found[:1])
        preferences: list[Callable[[Quantity], object]] = [
            lambda q: q.start >= start,
            lambda q: _within(q, bold),
            lambda q: not (opens_with_it and is_circumstance(q) and not asked_for(q)),
            lambda q: asked_for(q) or not _follows(_RESTATEMENT, sentence, q),
            lambda q: q.number not in self.givens or _follows(_AFTER_EQUALS, sentence, q),
            lambda q: not q.in_words,
            asked_for,
            lambda q: q.number in self._results,
            lambda q: not is_circumstance(q),
        ]
        for preference in preferences:
            found = _narrowed(found, preference)
        if len(found) == 1:
            return found[0]
        return max(reversed(found), key=lambda q: self._results.get(q.number, -1))


def sentences(passage: str) -> list[str]:
    """Split a passage into sentences. Of a very long one, only the end is kept."""
    parts = _SENTENCE_END.split(passage)
    return [sentence[-_LONGEST_SENTENCE:] for sentence in parts if sentence.strip()]


def without_asides(passage: str) -> list[str]:
    """Split a passage into sentences, dropping checks and notes unless there is nothing else."""
    every = sentences(passage)
    return [sentence for sentence in every if not _ASIDE.match(sentence)] or every


def _narrowed(found: list[Quantity], prefer: Callable[[Quantity], object]) -> list[Quantity]:
    return found if len(found) == 1 else list(filter(prefer, found)) or found


def _follows(pattern: re.Pattern[str], text: str, quantity: Quantity) -> bool:
    """Whether the pattern matches the text just before the quantity."""
    return bool(pattern.search(text, max(0, quantity.start - _CONTEXT), quantity.start))


def _within(quantity: Quantity, spans: Iterable[tuple[int, int]]) -> bool:
    return any(start <= quantity.start and quantity.end <= end for start, end in spans)
