"""Scoring a file of anyone's predictions."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from mwpbench.data.columns import numeric_column
from mwpbench.data.problem import Problem
from mwpbench.data.records import read_records
from mwpbench.data.splits import load_problems
from mwpbench.data.store import Corpus
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.options import LETTERS
from mwpbench.metrics import Outcome, judge
from mwpbench.solver import Prediction

_RESPONSES = ("answer", "expression", "option")


def score_file(
    path: str | Path, dataset: str, *, split: str = "test", fold: int | None = None
) -> dict[str, Any]:
    """Score a JSON or CSV file of `id`, any of `answer`, `expression`, `option`, maybe `seed`.

    Without `fold`, a cross-validated dataset is scored on all its folds. Accuracies are means over
    seeds, with every problem in the denominator; `missing` and `unparsed` are totals.
    """
    about = Corpus.open(dataset).dataset
    records = read_records(Path(path), ["id"], legacy=about.legacy_encoding)
    if not any(record.has(name) for record in records for name in _RESPONSES):
        raise MwpbenchError(f"{path}: it needs one of the columns {', '.join(_RESPONSES)}")
    folds = range(about.folds) if fold is None else [fold]
    problems = {p.question.id: p for at in folds for p in load_problems(dataset, split, at)}

    by_seed: dict[str | None, dict[str, Outcome]] = defaultdict(dict)
    unparsed = 0
    for record, answer in zip(records, numeric_column(records, "answer"), strict=True):
        name, outcomes = (
            _label(record.text("id")),
            by_seed[_label(record.optional_text("seed") or "")],
        )
        if name not in problems:
            raise record.fault(f"the {split} split of {about.name} has no id {excerpt(name)}")
        if name in outcomes:
            raise record.fault(f"id {excerpt(name)} has a prediction already")
        problem = problems[name]
        prediction = Prediction(
            expression=record.optional_text("expression"),
            answer=answer,
            option=record.optional_text("option"),
        )
        outcomes[name] = judge(problem, prediction, percent=about.percent)
        unparsed += _is_unparsed(problem, prediction, outcomes[name])

    def accuracy(field: str) -> float:
        right = (sum(getattr(o, field) for o in seed.values()) for seed in by_seed.values())
        return fmean(right) / len(problems)

    has_options = all(problem.question.options for problem in problems.values())
    return {
        "problems": len(problems),
        "seeds": len(by_seed),
        "answer_accuracy": accuracy("correct"),
        "option_accuracy": accuracy("option_correct") if has_options else None,
        "missing": len(by_seed) * len(problems) - len(records),
        "unparsed": unparsed,
    }


def _label(text: str) -> str:
    """A spreadsheet turns the id 12 into 12.0."""
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


def _is_unparsed(problem: Problem, prediction: Prediction, outcome: Outcome) -> bool:
    letters = list(LETTERS[: len(problem.question.options)])
    return outcome.answer is None and not (prediction.option and outcome.option in letters)
