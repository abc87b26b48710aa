"""Finding the problem that each row of a predictions file answers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mwpbench.data.gold import gold_value
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.problem import Problem
from mwpbench.tabular.rows import Row

TEXT_COLUMNS = ("question", "text")
PROMPT = "logged prompt"  # a field that holds a problem's text, among whatever else
LOGGED_GOLD = "logged gold"  # a field with the answer that a log's tool expected
_ENDING = 24  # the letters by which texts are looked up


def match_problems(rows: Sequence[Row], problems: Iterable[Problem]) -> list[Problem | None]:
    """Find each row's problem by its id, or without one by its text; None if there is none."""
    by_id = {problem.question.id: problem for problem in problems}
    by_number, by_text = defaultdict(list), defaultdict(list)
    for name, problem in by_id.items():
        by_number[re.sub(r"^0+(?=[0-9]+$)", "", name)].append(problem)  # spreadsheets make 007 a 7
        by_text[letters(problem.question.text)].append(problem)
    if all(row.has(PROMPT) for row in rows):
        return _match_prompts(rows, by_text)
    matches = []
    for row in rows:
        if not row.has("id") and (text := _text_of(row)):
            found = by_text[letters(text)]
            if len(found) > 1:
                raise row.error(f"{len(found)} problems have its text, so it needs an 'id'")
        else:
            name = row.label("id") or row.text("id")
            found = [by_id[name]] if name in by_id else by_number[name]
        matches.append(found[0] if len(found) == 1 else None)
    return matches


def _match_prompts(rows: Sequence[Row], by_text: dict[str, list[Problem]]) -> list[Problem | None]:
    """Find the problem whose text ends last in each row's prompt, and so follows any shots.

    Problems that have one text are dealt out in their order, for each seed.
    """
    width, by_ending = min(_ENDING, *map(len, filter(None, by_text))), defaultdict(list)
    for text in sorted(by_text, key=len, reverse=True):
        by_ending[text[-width:]].append(text)
    matches, dealt = list[Problem | None](), Counter[tuple[str, str | None]]()
    for row in rows:
        prompt = letters(_text_of(row))
        ends = range(len(prompt), width - 1, -1)
        endings = (
            (end, text) for end in ends for text in by_ending.get(prompt[end - width : end], ())
        )
        found = next((text for end, text in endings if prompt.endswith(text, 0, end)), None)
        if found is None:
            matches.append(None)
            continue
        matches.append(by_text[found][dealt[found, row.label("seed")] % len(by_text[found])])
        dealt[found, row.label("seed")] += 1
    return matches


def describe_key(row: Row) -> str:
    """Name a row by what it is matched on, its id or its text, for a message."""
    if row.has("id"):
        return f"id {excerpt(row.label('id'))}"
    text = _text_of(row)
    return f"problem in {excerpt(text, 200)}" if row.has(PROMPT) else f"problem {excerpt(text)}"


def check_matches(rows: Sequence[Row], problems: Sequence[Problem]) -> None:
    """Refuse a file whose rows have found problems, but are about other ones."""
    _check_texts(rows, problems)
    _check_logged_gold(rows, problems)


def _check_logged_gold(rows: Sequence[Row], problems: Sequence[Problem]) -> None:
    """Refuse a log that mostly expects other answers, as where a problem was made longer."""
    compared = 0
    mismatched = []
    for row, problem in zip(rows, problems, strict=True):
        logged = row.get(LOGGED_GOLD)
        if logged is None or problem.answer is None or problem.question.options:
            continue
        if (value := gold_value(str(logged), problem.question.text)) is None:
            continue
        compared += 1
        # The two may round differently, or differ on whether 20% is 0.2.
        if not any(math.isclose(value * x, problem.answer, rel_tol=0.02) for x in (1, 100, 0.01)):
            mismatched.append((row, problem, value))
    if 2 * len(mismatched) > compared:
        row, problem, value = mismatched[0]
        raise row.error(
            f"it expects the answer {value:g}, but that of {excerpt(problem.question.text)} is "
            f"{problem.answer:g}. Most of its records differ so: it is a log of another dataset"
        )


def _check_texts(rows: Sequence[Row], problems: Sequence[Problem]) -> None:
    """Refuse a file whose ids match but whose texts mostly have other problems' numbers."""
    pairs = [(r, p) for r, p in zip(rows, problems, strict=True) if _digits(_text_of(r))]
    mismatched = [(r, p) for r, p in pairs if not _digits(p.question.text) <= _digits(_text_of(r))]
    if 2 * len(mismatched) > len(pairs):
        row, problem = mismatched[0]
        raise MwpbenchError(
            f"{row.path}: its ids are not this dataset's, as {len(mismatched):,} of its texts are "
            f"of other problems. {row.place.capitalize()} has {excerpt(_text_of(row))}, but "
            f"{describe_key(row)} is {excerpt(problem.question.text)}"
        )


def _text_of(row: Row) -> str:
    return next(
        (text for text in map(row.get, (PROMPT, *TEXT_COLUMNS)) if isinstance(text, str)), ""
    )


def letters(text: str) -> str:
    """A text's letters and digits in lower case, by which it is known however it is set."""
    return re.sub(r"\W", "", text.casefold())


def _digits(text: str) -> set[str]:
    return set(re.findall("[1-9]+", text))
