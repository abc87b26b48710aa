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


def read_train(path: Path) -> list[Problem]:
    return _read(path, "train")


def read_test(path: Path) -> list[Problem]:
    return _grouped(_read(path, "test"))


def read_official(path: Path) -> list[Problem]:
    """The problems of `SVAMP.json`, which has ids and texts as they were written."""
    rows, problems = read_rows(path, ["Body", "Question", "Answer"]), []
    for row, answer in zip(rows, gold_answers(rows, "Answer", "Question"), strict=True):
        text = f"{row.text('Body')} {row.text('Question')}"
        question = read_question(row.text("ID"), text, TYPED["percent-apart"])
        equation, flaw = gold_equation(row.text("Equation"), question)
        category = row.text("Type").replace("Divison", "Division")
        problems.append(Problem(question, answer, equation, flaw, category=category))
    return _grouped(problems)


def _grouped(problems: list[Problem]) -> list[Problem]:
    """SVAMP's problems are variations on fewer stories, which their first sentence tells apart."""
    return [replace(p, group=digest(_first_sentence(p.question))) for p in problems]


def read_without_questions(test: Path, shortened: Path) -> list[Problem]:
    """The test problems, each cut to the length that the second file has it at."""
    problems = []
    for problem, row in zip(read_test(test), read_rows(shortened, ["Question"]), strict=True):
        question = _start(problem.question, len(row.text("Question").split()))
        problems.append(replace(problem, question=question, equation=None))
    return problems


def read_folds(*paths: Path) -> list[Problem]:
    return [problem for fold, path in enumerate(paths) for problem in _read(path, f"fold{fold}")]


def _read(path: Path, part: str) -> list[Problem]:
    return read_numbered(read_rows(path, COLUMNS), part)


def read_numbered(rows: Sequence[Row], part: str = "train") -> list[Problem]:
    """The files have no ids, so a problem is named by its part and row: `test-1`."""
    return read_problems(rows, [f"{part}-{at + 1}" for at in range(len(rows))])


def read_problems(rows: Sequence[Row], ids: Sequence[str]) -> list[Problem]:
    return list(map(_problem, rows, ids, gold_answers(rows, "Answer", "Question")))


def _problem(row: Row, problem_id: str, answer: float) -> Problem:
    question = _question(row, problem_id)
    equation, flaw = gold_equation(row.optional_text("Equation"), question)
    return Problem(question, answer, equation, flaw, category=row.optional_text("Type"))


def _question(row: Row, problem_id: str) -> Question:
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


def _first_sentence(question: Question) -> str:
    end = question.tokens.index(".") if "." in question.tokens else len(question.tokens)
    return masked_text(_start(question, end))


def _start(whole: Question, length: int) -> Question:
    tokens, positions = whole.tokens[:length], tuple(at for at in whole.positions if at < length)
    return Question(whole.id, " ".join(tokens), tokens, whole.numbers[: len(positions)], positions)
