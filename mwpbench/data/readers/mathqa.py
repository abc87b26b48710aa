"""MathQA: multiple-choice problems with step-by-step formulas."""

import logging
from collections.abc import Sequence
from pathlib import Path

from mwpbench.data.readers.common import gold_equation
from mwpbench.data.text import MATHQA, read_question
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.options import LETTERS, option_value, split_options
from mwpbench.expr.program import parse_program
from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row

COLUMNS = ("Problem", "options", "correct")
DOUBT = "some of MathQA's formulas reach the answer only by chance"
_logger = logging.getLogger(__name__)


def read(path: Path, *, part: str) -> list[Problem]:
    """Read a published file. Its users cannot mend it, so a flawed training row is only named."""
    rows = read_rows(path, COLUMNS)
    if part != "train":
        return read_problems(rows, part)
    return [_training_problem(row, f"train-{n}") for n, row in enumerate(rows, start=1)]


def _training_problem(row: Row, problem_id: str) -> Problem:
    try:
        return _problem(row, problem_id)
    except MwpbenchError as error:
        _logger.warning("%s has no answer or equation to learn from. %s", problem_id, error)
        question = read_question(problem_id, str(row.get("Problem") or ""), MATHQA)
        return Problem(question, None, flaw=str(error).removeprefix(str(row.path)).lstrip(",: "))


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
