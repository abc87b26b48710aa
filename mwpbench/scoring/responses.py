"""Reading the answer from a model's free-text response. The gold answer plays no part."""

import re
from dataclasses import dataclass
from itertools import islice

from mwpbench.expr.markup import plain_notation
from mwpbench.expr.options import LETTERS
from mwpbench.expr.parse import parse
from mwpbench.expr.quantities import Quantity, find_quantities
from mwpbench.expr.tree import ExpressionError
from mwpbench.scoring.prose import GIVING_UP, THEREFORE, Prose, sentences

_THINKING = "(?:think|thinking|thought|reasoning|scratchpad)"
_ERROR_MESSAGE = re.compile(
    r"\W*(?:(?:api |server |\w*)error\W{1,3}(?:code|[0-9]{3}\b)|\w*error:|traceback \(|rate limit"
    r"|request timed out)",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end)\|>|</s>|<end_of_turn>")
_NEW_QUESTION = re.compile(
    r"""(?:\n[\s#*\[]{0,12}|(?<=[.。])\s{0,3}|(?<=[0-9])\ )
    (?:(?P<turn>Q|Human|User|Instruction|问题|题目)|Question|Problem|问)
    \ ?[0-9]{0,2}[*\]]*(?:[:：]|\]|(?=\n))
    |\n(?=(?!\W{0,12}(?:wait|but|hmm|actually|is|so|let|how|what|why)\b)
      [^\n=]{15,600}[?？]\ *(?:\n|$))""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_SUB_QUESTIONS = 100
_LONGEST_QUESTION = 1000  # characters
_JSON_FIELD = re.compile(
    r"""["'](?:(?:final[_ ]?)?answer|答案|result(?!.*answer["']))["']\s*:\s*"""
    r"""("(?:[^"\\]|\\.)*"|'[^']*'|[^,}\n]*(?:,[0-9]{3})*)""",
    re.IGNORECASE,
)
# Each alternative has one group, for what it encloses; without one, the answer follows it.
_ANNOUNCEMENT = re.compile(
    r"""\\(?:boxed|fbox|framebox)\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}
    |<(?:final_?)?answer>((?:(?!</?(?:final_?)?answer>)[\s\S])*)
    |<\|begin_of_box\|>([^<]*)
    |(?<!\#)\#{4}(?!\#)(?!\ *\**(?:[0-9]+[.)]\**\ +\w|[a-z]{3}|[\u4e00-\u9fff]))
    |\banswer\b(?:\ \([^()\n]{1,40}\)|\ (?:to|for|in)\ [^.:=\n]{1,60}?(?=\ is\b))?[*_]*
      (?:,?\ (?:therefore,?\ |then,?\ )?(?:is|(?:would|will|should|must)\ be)\b
        |\ ?[:：=]|\ -\ |\ *(?=\n))
    |\b(?:correct|final)\ (?:option|choice|total|result|value|number|amount)\ is\b
    |答案[*]*[是为:：]?|答[*]*[:：]|(?:故|应)选""",
    re.IGNORECASE | re.VERBOSE,
)
_FILLER = re.compile(
    r"""(?:[\s*_`"':：=≈~$€£¥\[{<]|\#{4}|\b(?:about|approximately|around|roughly|exactly|therefore
    |thus|then|indeed|still|rs\b\.?|[a-z]\ ?=)|[约是为])*""",
    re.IGNORECASE | re.VERBOSE,
)
_LEADS_TO_RESULT = re.compile(
    r"[^,;(=]{0,20}?(?:[-+*/×÷^x]|of) ?[$(]*[0-9][^,;]*=|[^,;(]{0,20}=|.*for a total of"
)
_TWO_UNITS = re.compile(r" (?:hours?|feet|foot),? (?:and )?[0-9]+ (?:minute|inch)")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|actually|oops|correction|wrong|incorrect|(?:my|made a) mistake)\b"
    r"|\bno[,.!]|不对|错了|更正",
    re.IGNORECASE,
)
# Before a word, a letter may be the article or a name, as in "B takes 12 days".
_LETTER = re.compile(
    r"""(?i:option\ |choice\ |选项?)?[*\ ]*[(\[]?
    ([A-Za-z](?=\ ?[)\]]|[.,:。，*"'$选]|\ *(?:\n|$)|\ [-(]
    |\ \$?[0-9.,/]+\W*(?:\n|$)
    |\ (?:because|since|is\ (?:the\ )?(?:correct|right|answer))\b))""",
    re.VERBOSE,
)
_NAMED_OPTION = re.compile(
    r"""(?:\b(?i:option|choice|choose|pick)\ \W{0,3}|选项?\W?)
      ([A-Z])(?![A-Za-z]|\ is\ (?:not|wrong))
    |(?<![A-Za-z0-9)])(?:\(|(?<![-+*/=]\ )(?<![-+*/=]))([A-Za-z])\ ?\)
    |\*\*([A-Z])\W?\*\*""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Reading:
    """What a response gives as its answer: a number, an option's letter, both or neither."""

    quantity: Quantity | None = None
    letter: str | None = None

    def __bool__(self) -> bool:
        return bool(self.quantity or self.letter)


def read_response(response: str, question: str = "", options: int = 0) -> Reading:
    """Read the last answer that a response announces, or else the one that it concludes with.

    Args:
        question: The problem's text, by which a given number is told from a result.
        options: How many options the problem has.
    """
    if _ERROR_MESSAGE.match(response):
        return Reading()
    text = _without_run_on(plain_notation(_without_reasoning(response)), question)
    prose, letters = Prose(text, question), LETTERS[:options]
    announcements = list(_JSON_FIELD.finditer(text)) or list(_ANNOUNCEMENT.finditer(text))
    ends = [*(found.start() for found in announcements), len(text)][1:]
    for found, end in reversed(list(zip(announcements, ends, strict=True))):
        rest = text[found.end() : end]
        enclosed = found[found.lastindex] if found.lastindex else None
        reading = _announced(rest if enclosed is None else enclosed, prose, letters)
        doubt = _SECOND_THOUGHTS.search(rest)
        if doubt and (later := prose.conclusion(rest[doubt.end() :].partition(".")[2])):
            return Reading(later)
        if reading or enclosed or GIVING_UP.search(rest) or re.match(r"\W*unknown", rest):
            return reading
    return Reading(prose.conclusion(text), _letter(text, letters) or _last_named(text, letters))


def _without_reasoning(response: str) -> str:
    """The text after the model's hidden reasoning, which is nothing if that never ends."""
    visible = re.split(f"</{_THINKING}>", response, flags=re.IGNORECASE)[-1]
    visible = re.split(f"<{_THINKING}>", visible, flags=re.IGNORECASE)[0]
    if not visible.strip() and "<answer>" in response:  # the reasoning came second
        visible = re.split(f"<{_THINKING}>", response, flags=re.IGNORECASE)[0]
    return _END_OF_TURN.split(visible)[0]


def _without_run_on(text: str, question: str) -> str:
    """Cut the text where, after an answer, the model makes up a new problem.

    A restated problem or a sub-question is told from a new one by having no new number.
    """
    announcement = _ANNOUNCEMENT.search(text)
    answered = announcement.end() if announcement else len(text)
    known, read_to = _digit_values(plain_notation(question)), 0
    for found in islice(_NEW_QUESTION.finditer(text), _MOST_SUB_QUESTIONS):
        earlier = _digit_values(text[read_to : found.start()])
        known, has_worked, read_to = known | earlier, bool(read_to or earlier), found.start()
        asked = re.split("[?？]", text[found.end() : found.end() + _LONGEST_QUESTION])[0]
        new, is_labelled = _digit_values(asked) - known, bool(found[0].strip())
        if found.start() > answered:
            has_story = len(sentences(asked)) > 1
            signs = len(new) + is_labelled + has_story + bool(found["turn"])
            is_new = signs >= 2 and (is_labelled or new)
        else:
            is_new = is_labelled and has_worked and new
        if is_new:
            return text[: found.start()]
    return text


def _digit_values(text: str) -> set[float | None]:
    return {quantity.number for quantity in find_quantities(text) if not quantity.in_words}


def _announced(passage: str, prose: Prose, letters: str) -> Reading:
    """Read the text that follows an announcement such as "The answer is"."""
    is_section = bool(re.match(r"[ *]*\n", passage))
    passage = _FILLER.sub("", passage, count=1)
    first = next(iter(sentences(passage)), "")
    found = prose.numbers(first)
    if letter := _letter(passage, letters):
        beside = found and not re.search(r"[a-z]{3}", first[7 : found[0].start])
        return Reading(found[0] if beside else None, letter)
    is_working = re.match(r"1[.)] +\S.*\n+2[.)] ", passage) or (is_section and "=" in first)
    opens = found and not is_working and not first[: found[0].start].strip("( ")
    if opens and (stated := _stated(first, found, prose)):
        return Reading(stated, _last_named(first, letters))
    goes_on = is_working or not found or (is_section and "=" in passage)
    if not (goes_on or THEREFORE.search(passage, len(first))):
        passage = passage.split("\n\n")[0]
    letter = _last_named(first, letters) or _last_named(passage, letters)
    return Reading(prose.conclusion(passage), letter)


def _stated(sentence: str, found: list[Quantity], prose: Prose) -> Quantity | None:
    """Read the answer from a sentence that starts with a number; None if that is not its answer."""
    first, rest = found[0], sentence[found[0].end :]
    if len(found) == 1:
        return first
    if _LEADS_TO_RESULT.match(re.sub(r" \([A-Za-z ]+\)", "", rest)):
        return prose.conclusion(sentence)
    if re.match(r" ?[+*×÷] ?[0-9($]| - [0-9($]|\)? ?/", rest):
        return Quantity(0, len(sentence), _arithmetic(sentence), False, False)
    between = sentence[first.end : found[1].start]
    are_two_guesses = between == " or " and not _agree(first, found[1])
    if are_two_guesses or between == "," or _TWO_UNITS.match(rest):
        return Quantity(0, len(sentence), None, False, False)
    if re.search(r"\bor $|\($", between) and not prose.is_asked_for(sentence, first):
        is_restated = len(found) == 2 and prose.is_asked_for(sentence, found[1])
        return found[1] if is_restated else first
    may_be_given = first.number in prose.givens or not between.isascii()
    opens_statement = may_be_given and not re.search(r"[,;(，]", between)
    return None if opens_statement or first.in_words else first


def _arithmetic(sentence: str) -> float | None:
    """The value of the sum, product or the like that a sentence starts with."""
    found = re.match(r"[-+*/×÷^().,0-9% ]*[0-9)%]", sentence.replace("$", ""))
    try:
        return parse(found[0]).evaluate() if found else None
    except ExpressionError:
        return None


def _agree(one: Quantity, other: Quantity) -> bool:
    """Whether two numbers are one value in two spellings, such as 1/3 and 0.33."""
    values = one.value(0.01), other.value(0.01)
    return values[0] is None or values[1] is None or abs(values[0] - values[1]) < 0.06


def _letter(text: str, letters: str) -> str | None:
    """The option's letter that a text starts with."""
    found = _LETTER.match(text.strip(" \n*$"))
    return found[1].lower() if found and found[1].lower() in letters else None


def _last_named(text: str, letters: str) -> str | None:
    """The option that the last sentences name, if they name just one."""
    for sentence in reversed(sentences(text)[-2:]):
        named = {"".join(groups).lower() for groups in _NAMED_OPTION.findall(sentence)}
        if named := named.intersection(letters):
            return named.pop() if len(named) == 1 else None
    return None
