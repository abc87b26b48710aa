"""GSM8K: JSON Lines of a question and a worked solution, which ends in `#### 18`."""

import re
from dataclasses import replace
from pathlib import Path

from mwpbench.data.readers.common import NO_EQUATION, gold_number
from mwpbench.data.readers.steps import join_steps
from mwpbench.data.text import TYPED, read_question
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import ExpressionError
from mwpbench.problem import Problem
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row


def read(path: Path, part: str) -> list[Problem]:
    problems = []
    for number, row in enumerate(read_rows(path, ["question", "answer"]), start=1):
        question = read_question(f"{part}-{number}", row.text("question"), TYPED["spelled"])
        answer = gold_number(row, "answer", row.text("answer").rpartition("####")[2].strip())
        problems.append(with_equation(Problem(question, answer), row))
    return problems


def with_equation(problem: Problem, row: Row) -> Problem:
    """Give a problem the equation made of the steps that its solution marks as `<<9*2=18>>`."""
    steps = re.findall(r"<<([^<>=]*)=[^<>]*>>", row.text("answer"))
    if not steps:
        return replace(problem, flaw=NO_EQUATION)
    try:
        equation = join_steps([parse(step) for step in steps], problem.question)
    except ExpressionError as error:
        return replace(problem, flaw=f"its solution makes no equation: {error}")
    if not problem.has_answer(equation.evaluate(problem.question.numbers)):
        return replace(problem, flaw="its marked steps do not lead to its answer")
    return replace(problem, equation=equation, flaw=None)
