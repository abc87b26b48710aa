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
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row

COLUMNS = ("Problem", "options", "correct")


def read(path: Path, *, part: str) -> list[Problem]:
    return read_problems(read_rows(path, COLUMNS), part)


def read_problems(rows: Sequence[Row], part: str | None = "train") -> list[Problem]:
    """Read MathQA's rows. Ids are like `test-1`; without a `part`, the rows have them."""
    numbered = enumerate(rows, start=1)
    return [_problem(row, f"{part}-{n}" if part else row.text("id")) for n, row in numbered]


def _problem(row: Row, problem_id: str) -> Problem:
    listed = row.get("options")
    written = " , ".join(map(str, listed)) if isinstance(listed, list) else row.text("options")
    options = split_options(written)
    if not options:
        raise row.error(f"'options' should read 'a ) … , b ) …', not {excerpt(written)}")
    correct = row.text("correct").lower()
    if correct not in list(LETTERS[: len(options)]):
        raise row.error(f"'correct' is {excerpt(correct)}, not one of {len(options)} options")
    question = read_question(problem_id, row.text("Problem"), MATHQA, options)
    equation, flaw = gold_equation(row.optional_text("linear_formula"), question, parse_program)
    return Problem(
        question,
        option_value(options[LETTERS.index(correct)]),
        equation,
        flaw,
        correct=correct,
        group=digest(masked_text(question)),
        category=row.optional_text("category"),
    )
