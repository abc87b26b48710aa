"""SVAMP and ASDiv-A: CSV files with `number0` slots and prefix equations, and `SVAMP.json`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mwpbench.data.readers.common import gold_answers, gold_equation, gold_number
from mwpbench.data.text import TYPED, read_question
from mwpbench.errors import excerpt
from mwpbench.expr.numerals import DECIMAL, EXPONENT, format_number
from mwpbench.files import digest
from mwpbench.problem import Problem, Question, masked_text
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row

COLUMNS = ("Question", "Numbers", "Answer")


def read(path: Path, part: str = "train") -> list[Problem]:
    return read_problems(read_rows(path, COLUMNS), part)


def read_test(path: Path) -> list[Problem]:
    return list(map(_grouped, read(path, "test")))


def read_official(path: Path) -> list[Problem]:
    """Read `SVAMP.json`, which has ids, and the texts as they were written."""
    rows, problems = read_rows(path, ["Body", "Question", "Answer"]), []
    for row, answer in zip(rows, gold_answers(rows, "Answer", "Question"), strict=True):
        text = f"{row.text('Body')} {row.text('Question')}"
        question = read_question(row.text("ID"), text, TYPED["percent-apart"])
        equation, flaw = gold_equation(row.text("Equation"), question)
        category = row.text("Type").replace("Divison", "Division")
        problems.append(Problem(question, answer, equation, flaw, category=category))
    return list(map(_grouped, problems))


def _grouped(problem: Problem) -> Problem:
    """Group a problem by its first sentence, which SVAMP's variations on a story share."""
    tokens = problem.question.tokens
    end = tokens.index(".") if "." in tokens else len(tokens)
    return replace(problem, group=digest(masked_text(_truncated(problem.question, end))))


def read_without_questions(test: Path, shortened: Path) -> list[Problem]:
    """Read the test problems, each cut to the length that it has in the file `shortened`."""
    problems = []
    for problem, row in zip(read_test(test), read_rows(shortened, ["Question"]), strict=True):
        question = _truncated(problem.question, len(row.text("Question").split()))
        problems.append(replace(problem, question=question, equation=None))
    return problems


def read_folds(*paths: Path) -> list[Problem]:
    return [problem for fold, path in enumerate(paths) for problem in read(path, f"fold{fold}")]


def read_problems(rows: Sequence[Row], part: str | None = "train") -> list[Problem]:
    """Read rows with number slots. Ids are like `test-1`; without a `part`, the rows have them."""
    problems, answers = [], gold_answers(rows, "Answer", "Question")
    for number, (row, answer) in enumerate(zip(rows, answers, strict=True), start=1):
        question = _question(row, f"{part}-{number}" if part else row.text("id"))
        equation, flaw = gold_equation(row.optional_text("Equation"), question)
        category = row.optional_text("Type")
        problems.append(Problem(question, answer, equation, flaw, category=category))
    return problems


def _question(row: Row, problem_id: str) -> Question:
    """Make a question by filling the slots of `Question` from `Numbers`."""
    written = row.text("Numbers").split()
    for number in written:
        if not re.fullmatch(rf"-?{DECIMAL}{EXPONENT}?", number):
            raise row.error(f"'Numbers' should list numbers such as 2.5, not {excerpt(number)}")
    numbers = tuple(gold_number(row, "Numbers", number) for number in written)
    tokens = row.text("Question").split()
    positions = tuple(at for at, token in enumerate(tokens) if re.fullmatch(r"number[0-9]+", token))
    if [tokens[at] for at in positions] != [f"number{index}" for index in range(len(numbers))]:
        raise row.error(
            f"'Numbers' lists {len(numbers)}, so 'Question' should hold as many slots, "
            "in the order number0, number1, …"
        )
    for position, value in zip(positions, numbers, strict=True):
        tokens[position] = format_number(value)
    return Question(problem_id, " ".join(tokens), tuple(tokens), numbers, positions)


def _truncated(whole: Question, length: int) -> Question:
    tokens, positions = whole.tokens[:length], tuple(at for at in whole.positions if at < length)
    return Question(whole.id, " ".join(tokens), tokens, whole.numbers[: len(positions)], positions)
