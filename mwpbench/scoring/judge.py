"""The judge: the one place that decides whether a prediction is right."""

import math
import re

from mwpbench.expr.answers import same_answer
from mwpbench.expr.binding import bind
from mwpbench.expr.equivalence import equivalent
from mwpbench.expr.options import LETTERS, choose_option, option_value
from mwpbench.expr.parse import parse
from mwpbench.expr.printing import to_infix
from mwpbench.expr.tree import Expr, ExpressionError
from mwpbench.problem import Problem, Question
from mwpbench.scoring.outcome import Outcome
from mwpbench.scoring.responses import Reading, read_response
from mwpbench.solver import Prediction


def judge(problem: Problem, prediction: Prediction, *, percent: float = 0.01) -> Outcome:
    """Judge a prediction by value, equation and option. What cannot be read or computed is wrong.

    Args:
        percent: How the dataset's answers write 1%: as 0.01, or as 1.
    """
    if prediction.votes:
        return _majority([judge(problem, vote, percent=percent) for vote in prediction.votes])
    question = problem.question
    tree = _tree(prediction.expression, question, percent)
    response = prediction.answer if isinstance(prediction.answer, str) else None
    reading = Reading()
    if response is not None:
        reading = read_response(response, question.text, len(question.options))
    if prediction.expression is not None:
        value = tree.evaluate(question.numbers) if tree else None
    elif reading.quantity:
        value = reading.quantity.value(percent)
    elif reading.letter:
        value = option_value(question.options[LETTERS.index(reading.letter)])
    else:
        value = _finite(prediction.answer)
    option = _option(question, prediction, reading, value) if question.options else None
    unread = prediction.expression if isinstance(prediction.expression, str) else None
    return Outcome(
        id=question.id,
        expression=to_infix(tree, question.numbers) if tree else unread,
        answer=value,
        correct=problem.has_answer(value),
        equivalent=bool(
            tree and problem.equation and equivalent(tree, problem.equation, question.numbers)
        ),
        option=option,
        option_correct=option == problem.correct if question.options else None,
        group=problem.group,
        response=response,
    )


def _majority(samples: list[Outcome]) -> Outcome:
    """The first sample with the commonest option or value. One that gave neither has no vote."""
    voters = [sample for sample in samples if not sample.is_unreadable] or samples

    def agree(one: Outcome, other: Outcome) -> bool:
        return one.option == other.option if one.option else same_answer(one.answer, other.answer)

    return max(voters, key=lambda one: sum(agree(one, other) for other in voters))


def _tree(expression: Expr | str | None, question: Question, percent: float) -> Expr | None:
    """Parse an expression. % is a hundredth in `80 * 25%`; `percent` is for `8% + 6%`."""
    if not isinstance(expression, str):
        return expression
    is_percentage = not re.search(r"[*/×÷^]|[0-9](?![0-9.,]| ?%)", expression)
    try:
        tree = parse(expression, percent=percent if is_percentage else 0.01)
        return bind(tree, question.numerals)
    except ExpressionError:
        return None


def _option(
    question: Question, prediction: Prediction, reading: Reading, value: float | None
) -> str | None:
    """Choose the letter that the prediction names, or else that of the option nearest its value.

    Text that names neither gets no option. A solver that gives nothing at all gets a fair guess.
    """
    if (prediction.option or "").strip():
        return read_response(str(prediction.option), question.text, len(question.options)).letter
    if reading.letter:
        return reading.letter
    if prediction.expression is None and isinstance(prediction.answer, str):
        value = reading.quantity.number if reading.quantity else None  # options ignore % too
        if value is None:
            return None
    return choose_option(value, question.options, question.id)


def _finite(answer: float | str | None) -> float | None:
    if answer is None or isinstance(answer, str):
        return None
    try:
        return float(answer) if math.isfinite(answer) else None
    except OverflowError:
        return None
