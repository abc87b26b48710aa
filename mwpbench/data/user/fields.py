"""Reading the fields that several layouts have."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from mwpbench.data.gold import gold_value
from mwpbench.data.text import Convention, read_question
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.answers import same_answer
from mwpbench.expr.numerals import format_number
from mwpbench.expr.options import LETTERS, option_value, split_options
from mwpbench.problem import Question
from mwpbench.tabular.numbers import numeric_column
from mwpbench.tabular.rows import Row

MAX_CHARACTERS = 20_000


def question_of(
    row: Row, columns: Sequence[str], convention: Convention, options: tuple[str, ...] = ()
) -> Question:
    """Read a row's question from one column, or from an optional story and a question."""
    parts = [*filter(None, map(row.optional_text, columns[:-1])), row.text(columns[-1])]
    text = " ".join(" ".join(parts).split())
    if len(text) > MAX_CHARACTERS:
        raise row.error(f"the text is past the limit of {MAX_CHARACTERS:,} characters")
    if re.fullmatch(r"(?:(?:grand |sub)?totals?|sum|average|合计|总计)\W*", text, re.IGNORECASE):
        raise row.error(f"{excerpt(text)} is a table's summary, not a problem; delete the row")
    return read_question(row.text("id"), text, convention, options)


def listed(row: Row, name: str) -> list[str]:
    """Read a field as a list: a real one, one printed by JSON or Python, or delimited text."""
    value = row.get(name)
    if not isinstance(value, list):
        text = row.optional_text(name) or ""
        with suppress(RecursionError, ValueError):
            value = json.loads(text)
        if not isinstance(value, list):
            if re.fullmatch(r"\[.*\]|\(.*,.*\)", text):
                text = text[1:-1]
            mark = next((mark for mark in ("|", ";", "\n", ", ") if mark in text), ",")
            value = [item.strip(" '\",") for item in text.split(mark)] if text.strip() else []
    return [row.with_field(name, item).text(name) for item in value]


def answers_of(rows: Sequence[Row], name: str, text: str) -> list[tuple[str | None, float | None]]:
    """Read the answers in the column `name`: each as written, and its value if it is one number."""
    flat = [
        row.with_field(name, "; ".join(listed(row, name)))
        if isinstance(row.get(name), list) or str(row.get(name)).startswith("[")
        else row
        for row in rows
    ]
    return [
        (written, gold_value(written, str(row.get(text))) if written else None)
        for row, written in zip(rows, numeric_column(flat, name), strict=True)
    ]


def says_no_answer(row: Row, name: str) -> bool:
    """Whether the field says outright that there is no answer, which an empty cell does not."""
    value = row.get(name)
    is_null = row.has(name) and value in (None, [])
    return is_null or str(value).rpartition("####")[2].strip().lower() in ("none", "null", "n/a")


def unreadable_answer(row: Row, name: str, written: str | None) -> MwpbenchError:
    cause = f"should hold one number, not {excerpt(row.get(name))}"
    cause = cause if written else "is missing or empty"
    return row.error(f"'{name}' {cause}; for a problem without an answer, write None")


def options_of(row: Row) -> tuple[str, ...]:
    """Read a row's options, without labels such as `a )`."""
    value = row.get("options")
    labelled = split_options(value) if isinstance(value, str) else ()
    options = labelled or tuple(listed(row, "options"))
    if not labelled and len(unlabelled := split_options(" , ".join(options))) == len(options):
        options = unlabelled
    if options and not 2 <= len(options) <= len(LETTERS):
        raise row.error(f"'options' should list 2 to 26, as in 5|10|15, not {excerpt(value)}")
    return options


def correct_of(row: Row, options: tuple[str, ...], answer: float | None) -> str | None:
    """Find the right option's letter from `correct` (letter or text), or else from the answer."""
    given, letters = row.label("correct"), list(LETTERS[: len(options)])
    if not options:
        return None
    if given is None:
        values = zip(letters, map(option_value, options), strict=True)
        if found := next((letter for letter, v in values if same_answer(v, answer)), None):
            return found
        cause = "" if answer is None else f", and no option is {format_number(answer)}"
        raise row.error(f"'correct' is missing or empty{cause}")
    if (letter := given.strip(" ().").lower()) in letters:
        return letter
    if given in options:
        return letters[options.index(given)]
    raise row.error(f"'correct' should be a letter from a to {letters[-1]}, not {excerpt(given)}")
