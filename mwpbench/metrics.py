"""Judging predictions: answer accuracy, option accuracy and equation equivalence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mwpbench.data.problem import Problem
from mwpbench.expr.answers import read_answer, same_answer
from mwpbench.expr.binding import bind
from mwpbench.expr.equivalence import equivalent
from mwpbench.expr.options import choose_option
from mwpbench.expr.parse import parse
from mwpbench.expr.printing import to_infix
from mwpbench.expr.tree import Expr, ExpressionError
from mwpbench.solver import Prediction

WITHOUT_QUESTION = "question_removed_accuracy"
# Each metric is the share of all problems on which this field of the outcome is true.
METRIC_FIELDS = {
    "answer_accuracy": "correct",
    "option_accuracy": "option_correct",
    "equation_accuracy": "equivalent",
    WITHOUT_QUESTION: "correct_without_question",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """A judged prediction: one line of `predictions.jsonl`.

    `option` and `option_correct` are None for a problem without options, and
    `correct_without_question` where the dataset has no such version of it.
    """

    id: str
    expression: str | None
    answer: float | None
    correct: bool
    equivalent: bool
    option: str | None
    option_correct: bool | None
    group: str | None
    correct_without_question: bool | None = None


def judge(problem: Problem, prediction: Prediction, *, percent: float = 0.01) -> Outcome:
    """Never raises: whatever cannot be read or computed is wrong."""
    question = problem.question
    tree = _tree(prediction.expression, problem, percent)
    if prediction.expression is None:
        value = _stated_value(prediction.answer, percent)
    else:
        value = tree.evaluate(question.numbers) if tree else None
    option = None
    if question.options:
        stated = (prediction.option or "").strip(" ().").lower()
        option = stated or choose_option(value, question.options, question.id)
    unread = prediction.expression if isinstance(prediction.expression, str) else None
    return Outcome(
        id=question.id,
        expression=to_infix(tree, question.numbers) if tree else unread,
        answer=value,
        correct=same_answer(value, problem.answer),
        equivalent=bool(
            tree and problem.equation and equivalent(tree, problem.equation, question.numbers)
        ),
        option=option,
        option_correct=option == problem.correct if option else None,
        group=problem.group,
    )


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Each metric that applies. Every problem counts in every denominator."""
    columns = {
        metric: [getattr(outcome, name) for outcome in outcomes]
        for metric, name in METRIC_FIELDS.items()
    }
    return {
        metric: column.count(True) / len(column)
        for metric, column in columns.items()
        if column.count(None) < len(column)
    }


def _tree(expression: Expr | str | None, problem: Problem, percent: float) -> Expr | None:
    if not isinstance(expression, str):
        return expression
    try:
        return bind(parse(expression, percent=percent), problem.question.numerals)
    except ExpressionError:
        return None


def _stated_value(answer: float | str | None, percent: float) -> float | None:
    if answer is None:
        return None
    if isinstance(answer, str):
        return read_answer(answer, percent=percent)
    try:
        return float(answer) if math.isfinite(answer) else None
    except OverflowError:
        return None
