"""GSM8K: JSON Lines of a question and a worked solution, which ends in `#### 18`."""

import re
from dataclasses import replace
from pathlib import Path

from mwpbench.data.readers.common import gold_equation, gold_number
from mwpbench.data.text import TYPED, read_question
from mwpbench.expr.answers import same_answer
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError, Symbol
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
    tree, flaw = gold_equation("\n".join(steps) or None, problem.question, _join_steps)
    if tree and not same_answer(tree.evaluate(problem.question.numbers), problem.answer):
        tree, flaw = None, "its marked steps do not lead to its answer"
    return replace(problem, equation=tree, flaw=flaw)


def _join_steps(steps: str) -> Expr:
    """Join steps into one tree. A literal equal to an earlier result stands for that step, once."""
    unused: dict[float, Expr] = {}
    for step in map(parse, steps.split("\n")):
        symbols: list[Symbol] = []
        for symbol in step.prefix:
            earlier = unused.pop(round(symbol, 6), None) if isinstance(symbol, float) else None
            symbols += earlier.prefix if earlier else [symbol]
        tree = Expr(tuple(symbols))
        if (value := tree.evaluate()) is None:
            raise ExpressionError("a step has no value")
        unused[round(value, 6)] = tree
    return tree
