"""The probes that add, move or remove words, in English and Chinese."""

import re
from dataclasses import replace

from mwpbench.data.probes.tokens import Text, Token
from mwpbench.data.rng import StableRandom
from mwpbench.problem import Problem

_SENTENCE_END = re.compile(r"[.?!。．？！]+")
_CLAUSE_END = re.compile(r"[.?!。．？！,，;；:：]+")
_ABBREVIATION = re.compile(r"(?i)mr|mrs|ms|dr|st|rs|no|sq|ft|oz|lb|[a-z]")
_ASKS = re.compile(r"(?i)how|what|find|calculate")
_ASKS_IN_CHINESE = re.compile(r"多少|几|^求|多[长高远重大宽深久]")
_LINKS = re.compile(r"(?i)if|then|and|so|那么|那|则")  # which join a question to what precedes it
# Each has one number, #, and is about nothing that problems ask for.
_DISTRACTORS = {
    "en": (
        "The bus that goes past the library is number #",
        "A neighbor lives in house number #",
        "The radio was tuned to channel #",
        "A statue in the next town is # years old",
        "A lighthouse far away has # steps",
        "An old poem has # lines",
    ),
    "zh": (
        "附近 的 公交车 是 # 路",
        "邻居 家 的 门牌号 是 # 号",
        "电视 正在 播放 # 频道",
        "远处 的 一座 灯塔 有 # 级 台阶",
        "一首 古诗 有 # 句",
        "邻市 的 一座 雕像 有 # 年 历史",
    ),
}


def distractor(text: Text, rng: StableRandom) -> Problem | None:
    """Put an irrelevant sentence, with a number that the problem lacks, between two others."""
    tokens, problem = text.tokens, text.problem
    words = {token.word.lower() for token in tokens}
    shortest_topic = 5 if text.language == "en" else 2
    unrelated = [
        sentence
        for sentence in _DISTRACTORS[text.language]
        if not any(len(word) >= shortest_topic and word in words for word in sentence.split())
    ]
    unused = [n for n in range(11, 100) if n not in (*problem.question.numbers, problem.answer)]
    if not (tokens and unrelated and unused):
        return None
    number, spaced = rng.pick(unused), text.language == "en" or text.is_tokenised
    added = [
        Token(str(number), spaced, number) if word == "#" else Token(word, spaced)
        for word in rng.pick(unrelated).split()
    ]
    added[0] = _opening(added[0], text)
    last = _question_start(text) or len(tokens) - 1
    at = rng.pick([start for start in _starts(tokens, _SENTENCE_END) if start <= last])
    return text.rewritten([*tokens[:at], *added, _sign(text, ".", "．"), *tokens[at:]])


def question_first(text: Text, rng: StableRandom) -> Problem | None:
    if not (parts := _body_and_question(text)):
        return None
    return text.rewritten([*parts[1], *parts[0]])


def no_question(text: Text, rng: StableRandom) -> Problem | None:
    """Remove the question, unless it has a number: then a solver could not even guess."""
    parts = _body_and_question(text)
    if not parts or any(token.value is not None for token in parts[1]):
        return None
    return text.rewritten(parts[0])


def shuffled(text: Text, rng: StableRandom) -> Problem | None:
    tokens = sorted(
        (replace(token, spaced=True) for token in text.tokens), key=lambda _: rng.draw()
    )
    return text.rewritten(tokens) if len({token.word for token in tokens}) > 3 else None


def _body_and_question(text: Text) -> tuple[list[Token], list[Token]] | None:
    """Split a problem into its facts and its final question, each made a whole sentence."""
    start = _question_start(text)
    if not start:
        return None
    body, question = text.tokens[:start], text.tokens[start:]
    for part in body, question:
        while part and (_CLAUSE_END.fullmatch(part[-1].word) or _LINKS.fullmatch(part[-1].word)):
            part.pop()
    goes_on = any(_SENTENCE_END.fullmatch(token.word) for token in question)  # with a remark
    if goes_on or not question or not any(token.value is not None for token in body):
        return None
    if len(question) > 1 and _LINKS.fullmatch(question[0].word):
        question.pop(0)
    last = _starts(body, _SENTENCE_END if text.language == "en" else _CLAUSE_END)[-1]
    if body[last].word.lower() in ("if", "如果", "若"):
        # "If he ate 3, how many…" leaves "He ate 3."
        body[last : last + 2] = [_opening(token, text) for token in body[last + 1 : last + 2]]
    question[0] = _opening(question[0], text)
    return [*body, _sign(text, ".", "．")], [*question, _sign(text, "?", "？")]


def _question_start(text: Text) -> int | None:
    """The position at which the final question starts; None if the text does not end in one."""
    tokens = text.tokens
    if text.language == "zh":
        starts = _starts(tokens, _CLAUSE_END)
        clauses = (
            "".join(t.word for t in tokens[a:b])
            for a, b in zip(starts, [*starts[1:], None], strict=True)
        )
        asking = [bool(_ASKS_IN_CHINESE.search(clause)) for clause in clauses]
        return starts[-1] if asking[-1] and not any(asking[:-1]) else None
    sentence = _starts(tokens, _SENTENCE_END)[-1]
    asking_at = [at for at in range(sentence, len(tokens)) if _ASKS.fullmatch(tokens[at].word)]
    if len(asking_at) != 1 or any(token.word == "?" for token in tokens[:sentence]):
        return None
    (at,), before = asking_at, tokens[sentence : asking_at[0]]
    has_facts = any(token.value is not None or token.word.lower() == "if" for token in before)
    if not has_facts:  # as in "In all, how many…"
        return sentence
    is_own_clause = _CLAUSE_END.fullmatch(before[-1].word) or _LINKS.fullmatch(before[-1].word)
    return at if is_own_clause or tokens[at].word.lower() == "how" else None


def _starts(tokens: list[Token], end: re.Pattern[str]) -> list[int]:
    """The positions at which sentences or clauses start. The dot of "Mr." ends none."""
    ends = [
        end.fullmatch(token.word)
        and not (token.word == "." and _ABBREVIATION.fullmatch(before.word))
        for before, token in zip([Token(""), *tokens], tokens, strict=False)
    ]
    words = (at for at in range(1, len(tokens)) if re.match(r"\w|[$(]\w*", tokens[at].word))
    return [0, *(at for at in words if ends[at - 1])]


def _opening(token: Token, text: Text) -> Token:
    """A token as the first of a sentence: capitalised, unless the text is all in lower case."""
    word = token.word
    if text.language == "en":
        word = word.lower() if text.problem.question.text.islower() else word[:1].upper() + word[1:]
    return replace(token, word=word, spaced=text.language == "en" or text.is_tokenised)


def _sign(text: Text, english: str, chinese: str) -> Token:
    return Token(english if text.language == "en" else chinese, text.is_tokenised)
