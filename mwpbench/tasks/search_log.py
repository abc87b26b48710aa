"""Measuring a search once training is over. Only here do its formulas meet the gold equations."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from mwpbench.errors import MwpbenchError
from mwpbench.expr.equivalence import equivalent
from mwpbench.expr.printing import to_infix
from mwpbench.expr.tree import Expr
from mwpbench.problem import Problem
from mwpbench.solver import Find, Prediction, SearchLog
from mwpbench.store.records import Label
from mwpbench.store.searches import MARKS, AccuracyTimeline, Correction, FindsTimeline, Search

_POINTS = 24
_CORRECTIONS_KEPT = 20


@dataclass(frozen=True)
class _Tally:
    """One moment of a FindsTimeline, which describes the fields."""

    attempts: int = 0
    seconds: float = 0.0
    solved: int = 0
    solved_rightly: int = 0
    formulas: int = 0
    judged: int = 0
    right: int = 0


def measure_search(
    log: SearchLog,
    train: Sequence[Problem],
    accuracy: Callable[[Sequence[Prediction]], float],
    final_accuracy: float,
) -> Search:
    """Check a search's finds against the answers and gold equations, and score its snapshots."""
    finds = _confirmed(log.finds, train)
    tallies = _tallies(finds, train)
    last = replace(tallies[-1], attempts=log.attempts, seconds=round(log.seconds, 2))
    spread = {
        round(x) for space in (np.geomspace, np.linspace) for x in space(1, len(tallies), _POINTS)
    }
    points = [*(tallies[at - 1] for at in sorted(spread) if at > 1), last]
    reached = {
        str(mark): next(
            ([t.attempts, t.seconds] for t in tallies if 100 * t.solved >= mark * len(train)), []
        )
        for mark in MARKS
    }
    flawed = {
        row: problem.equation
        for row, problem in enumerate(train)
        if problem.equation and not _gives_answer(problem.equation, problem)
    }
    found = {find.example: find.expression for find in finds}
    corrections = [_correction(train[r], flawed[r], found[r]) for r in flawed if r in found]
    return Search(
        problems=len(train),
        flawed_annotations=len(flawed),
        corrected=len(corrections),
        finds=FindsTimeline(**{key: [getattr(t, key) for t in points] for key in asdict(last)}),
        tests=AccuracyTimeline(
            attempts=[*(snapshot.attempts for snapshot in log.snapshots), last.attempts],
            seconds=[*(round(snapshot.seconds, 2) for snapshot in log.snapshots), last.seconds],
            accuracy=[*(accuracy(s.predictions) for s in log.snapshots), final_accuracy],
        ),
        reached=reached,
        corrections=corrections[:_CORRECTIONS_KEPT],
    )


def chosen_labels(log: SearchLog, train: Sequence[Problem]) -> list[Label]:
    """The finds that the solver trained on, which are those with a confidence."""
    return [
        Label(
            id=train[find.example].question.id,
            equation=to_infix(find.expression, train[find.example].question.numbers),
            confidence=round(float(find.confidence), 4),
        )
        for find in _confirmed(log.finds, train)
        if find.confidence is not None
    ]


def _gives_answer(expression: Expr | None, problem: Problem) -> bool:
    value = expression.evaluate(problem.question.numbers) if expression else None
    return problem.has_answer(value)


def _confirmed(finds: Sequence[Find], train: Sequence[Problem]) -> list[Find]:
    """The distinct finds that give their answer within the judge's tolerance, earliest first."""
    first: dict[tuple[int, Expr], Find] = {}
    for find in sorted(finds, key=lambda find: find.attempts):
        if find.example not in range(len(train)):
            raise MwpbenchError(f"the search log names example {find.example} of {len(train)}")
        first.setdefault((find.example, find.expression), find)
    return [find for find in first.values() if _gives_answer(find.expression, train[find.example])]


def _tallies(finds: list[Find], train: Sequence[Problem]) -> list[_Tally]:
    """The running totals before the first find, and after each."""
    gold = [p.equation if _gives_answer(p.equation, p) else None for p in train]
    solved: set[int] = set()
    rightly: set[int] = set()
    judged = right = 0
    tallies = [_Tally()]
    for count, find in enumerate(finds, start=1):
        solved.add(find.example)
        if equation := gold[find.example]:
            judged += 1
            if equivalent(find.expression, equation, train[find.example].question.numbers):
                right += 1
                rightly.add(find.example)
        when = find.attempts, round(find.seconds, 2)
        tallies.append(_Tally(*when, len(solved), len(rightly), count, judged, right))
    return tallies


def _correction(problem: Problem, annotation: Expr, found: Expr) -> Correction:
    question = problem.question
    return Correction(
        id=question.id,
        text=question.text,
        answer=problem.answer or 0.0,
        annotation=to_infix(annotation, question.numbers),
        value=annotation.evaluate(question.numbers),
        found=to_infix(found, question.numbers),
    )
