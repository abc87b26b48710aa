"""Our own columns, which `data export` and `label` write too."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mwpbench.data.readers.common import gold_equation, gold_number
from mwpbench.data.text import MATH23K, MATHQA, MAWPS, RAW, SLOTTED, TYPED, Convention
from mwpbench.data.user.fields import (
    answers_of,
    correct_of,
    listed,
    options_of,
    question_of,
    says_no_answer,
    unreadable_answer,
)
from mwpbench.errors import excerpt
from mwpbench.expr.options import LETTERS, option_value
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError
from mwpbench.problem import Problem, Question
from mwpbench.tabular.rows import Record

# Each with the name of the convention for typed text that is nearest to it.
_CONVENTIONS = {convention: name for name, convention in TYPED.items()}
_CONVENTIONS |= {MATH23K: "raw"} | dict.fromkeys([MAWPS, MATHQA, SLOTTED], "percent-apart")


def read_columns(
    records: Sequence[Record],
    text: str = "text",
    exported: Convention | None = None,
    typed: Convention = RAW,
) -> list[Problem]:
    """Read problems whose text is in the column `text`.

    Args:
        exported: The convention that is tried first on a row with `numbers`.
        typed: The convention for any other row.
    """
    problems = []
    exported = exported or _convention(records, text)
    answers = answers_of(records, "answer", text)
    for record, (written, answer) in zip(records, answers, strict=True):
        options = options_of(record)
        exported_as_null = record.has("numbers") and record.has("answer") and not written
        if says_no_answer(record, "answer") or exported_as_null:
            written = None
        elif answer is None and not (options and _may_name_option(record, written)):
            raise unreadable_answer(record, "answer", written)
        if options and answer is None and written and not record.label("correct"):
            record = record.with_field("correct", written)  # such as `b`
        correct = correct_of(record, options, answer)
        if correct and answer is None:
            answer = option_value(options[LETTERS.index(correct)])
        if record.get("numbers") in (None, ""):
            question = question_of(record, [text], typed, options)
        else:
            question = _question(record, text, exported, options)
        equation, flaw = gold_equation(record.optional_text("equation"), question, parse_equation)
        labels = {"group": record.label("group"), "category": record.label("category")}
        problems.append(Problem(question, answer, equation, flaw, correct, **labels))
    return problems


def _may_name_option(record: Record, answer: str | None) -> bool:
    """Beside options, `answer` may be empty, a word, or stand in for `correct`."""
    return not (answer and record.label("correct") and re.search(r"\d", answer))


def parse_equation(written: str) -> Expr:
    """It may end in its result, as in `7 + 2 = 9`, and may be a spreadsheet's `=7+2`."""
    written = written.removeprefix("'").removeprefix("=")
    try:
        return parse(written)
    except ExpressionError:
        start, _, result = written.rpartition("=")
        if not start or len(parse(result).prefix) > 1:
            raise
        return parse(start)


def typed_convention(records: Sequence[Record], text: str) -> str:
    return _CONVENTIONS[_convention(records, text)]


def _convention(records: Sequence[Record], text: str) -> Convention:
    """A `numbers` column tells how the texts were read when they were exported."""
    told = [record for record in records if record.get("numbers") not in (None, "")]
    for convention in _CONVENTIONS:
        if all(_same(question_of(r, [text], convention).numbers, _numbers(r)) for r in told):
            return convention
    return RAW


def _question(record: Record, text: str, first: Convention, options: tuple[str, ...]) -> Question:
    """The question in which just those of the text's numbers count that `numbers` lists."""
    wanted = _numbers(record)
    for convention in first, *_CONVENTIONS:
        question = question_of(record, [text], convention, options)
        positions: list[int] = []
        for value, position in zip(question.numbers, question.positions, strict=True):
            if _same([value], wanted[len(positions) :][:1]):
                positions.append(position)
        if len(positions) == len(wanted):
            return replace(question, numbers=wanted, positions=tuple(positions))
    raise record.fault(
        f"'numbers' is {excerpt(record.get('numbers'))}, but the text does not have these in this "
        "order; correct it, or leave it empty"
    )


def _numbers(record: Record) -> tuple[float, ...]:
    words = (word for item in listed(record, "numbers") for word in item.split())
    return tuple(gold_number(record, "numbers", word) for word in words)


def _same(found: Sequence[float], wanted: Sequence[float]) -> bool:
    return len(found) == len(wanted) and all(
        map(partial(math.isclose, rel_tol=1e-5), found, wanted)
    )
