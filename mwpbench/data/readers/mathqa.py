"""MathQA: multiple-choice problems with step-by-step formulas."""

from collections.abc import Sequence
from pathlib import Path

from mwpbench.data.readers.common import gold_equation
from mwpbench.data.text import MATHQA, read_question
from mwpbench.errors import excerpt
from mwpbench.expr.options import LETTERS, option_value, split_options
from mwpbench.expr.program import parse_program
from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text
from mwpbench.tabular.reading import read_records
from mwpbench.tabular.rows import Record

COLUMNS = ("Problem", "options", "correct")


def read(path: Path, *, part: str) -> list[Problem]:
    return read_problems(read_records(path, COLUMNS), part)


def read_problems(records: Sequence[Record], part: str = "train") -> list[Problem]:
    """The files have no ids, so a problem is named by its part and row: `test-1`."""
    return [read_problem(record, f"{part}-{row}") for row, record in enumerate(records, start=1)]


def read_problem(record: Record, problem_id: str) -> Problem:
    listed = record.get("options")
    written = " , ".join(map(str, listed)) if isinstance(listed, list) else record.text("options")
    options = split_options(written)
    if not options:
        raise record.fault(f"'options' should read 'a ) … , b ) …', not {excerpt(written)}")
    correct = record.text("correct").lower()
    if correct not in list(LETTERS[: len(options)]):
        raise record.fault(f"'correct' is {excerpt(correct)}, not one of {len(options)} options")
    question = read_question(problem_id, record.text("Problem"), MATHQA, options)
    equation, flaw = gold_equation(record.optional_text("linear_formula"), question, parse_program)
    return Problem(
        question,
        option_value(options[LETTERS.index(correct)]),
        equation,
        flaw,
        correct=correct,
        group=digest(masked_text(question)),
        category=record.optional_text("category"),
    )
