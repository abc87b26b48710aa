"""Measuring a search once training is over. Only here do its formulas meet the gold equations."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from mwpbench.data.problem import Problem
from mwpbench.errors import MwpbenchError
from mwpbench.expr.answers import same_answer
from mwpbench.expr.equivalence import equivalent
from mwpbench.expr.printing import to_infix
from mwpbench.expr.tree import Expr
from mwpbench.solver import Find, Prediction, SearchLog

MARKS = (50, 80)  # percent of the training problems
_POINTS = 24
_CORRECTIONS_KEPT = 20


@dataclass(frozen=True)
class _Tally:
    attempts: int = 0
    seconds: float = 0.0
    solved: int = 0  # problems
    solved_rightly: int = 0
    formulas: int = 0
    judged: int = 0  # formulas whose problem has a gold equation that gives its answer
    right: int = 0


def measure_search(
    log: SearchLog,
    train: Sequence[Problem],
    accuracy: Callable[[Sequence[Prediction]], float],
    final_accuracy: float,
) -> dict[str, Any]:
    """What `search.json` holds. docs/records.md describes it."""
    finds = _confirmed(log.finds, train)
    tallies = _tallies(finds, train)
    last = replace(tallies[-1], attempts=log.attempts, seconds=round(log.seconds, 2))
    spread = (space(1, len(tallies), _POINTS) for space in (np.geomspace, np.linspace))
    points = [tallies[at - 1] for at in sorted({round(x) for own in spread for x in own}) if at > 1]
    tests = [(s.attempts, round(s.seconds, 2), accuracy(s.predictions)) for s in log.snapshots]
    tests.append((last.attempts, last.seconds, final_accuracy))
    reached = {
        str(mark): next(
            ([t.attempts, t.seconds] for t in tallies if 100 * t.solved >= mark * len(train)), []
        )
        for mark in MARKS
    }
    return {
        "problems": len(train),
        "finds": {key: [getattr(t, key) for t in (*points, last)] for key in asdict(last)},
        "tests": dict(
            zip(("attempts", "seconds", "accuracy"), zip(*tests, strict=True), strict=True)
        ),
        "reached": reached,
        **_corrections(finds, train),
    }


def settled_labels(log: SearchLog, train: Sequence[Problem]) -> list[dict[str, Any]]:
    """What `labels.json` lists."""
    return [
        {
            "id": train[find.example].question.id,
            "equation": to_infix(find.expression, train[find.example].question.numbers),
            "confidence": round(find.confidence, 4),
        }
        for find in _confirmed(log.finds, train)
        if find.confidence is not None
    ]


def _gives_answer(expression: Expr | None, problem: Problem) -> bool:
    value = expression.evaluate(problem.question.numbers) if expression else None
    return same_answer(value, problem.answer)


def _confirmed(finds: Sequence[Find], train: Sequence[Problem]) -> list[Find]:
    """In order, each once, and only those that give their answer within the harness's tolerance."""
    first: dict[tuple[int, Expr], Find] = {}
    for find in sorted(finds, key=lambda find: find.attempts):
        if find.example not in range(len(train)):
            raise MwpbenchError(f"the search log names example {find.example} of {len(train)}")
        first.setdefault((find.example, find.expression), find)
    return [find for find in first.values() if _gives_answer(find.expression, train[find.example])]


def _tallies(finds: list[Find], train: Sequence[Problem]) -> list[_Tally]:
    """Before the first find, and after each."""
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


def _corrections(finds: list[Find], train: Sequence[Problem]) -> dict[str, Any]:
    """Problems whose annotation misses their answer, with the last formula found for them."""
    found = {find.example: find.expression for find in finds}
    flawed = [
        (row, problem, problem.equation)
        for row, problem in enumerate(train)
        if problem.equation and not _gives_answer(problem.equation, problem)
    ]
    examples = [
        {
            "id": problem.question.id,
            "text": problem.question.text,
            "answer": problem.answer,
            "annotation": to_infix(equation, problem.question.numbers),
            "value": equation.evaluate(problem.question.numbers),
            "found": to_infix(found[row], problem.question.numbers),
        }
        for row, problem, equation in flawed
        if row in found
    ]
    return {
        "flawed_annotations": len(flawed),
        "corrected": len(examples),
        "corrections": examples[:_CORRECTIONS_KEPT],
    }
