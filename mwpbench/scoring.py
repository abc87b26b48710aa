"""Scoring a file of anyone's predictions."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mwpbench.data.catalog import find_dataset
from mwpbench.data.columns import numeric_column
from mwpbench.data.problem import Problem
from mwpbench.data.records import read_records
from mwpbench.data.splits import load_problems
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.options import LETTERS
from mwpbench.metrics import METRIC_FIELDS, Outcome, judge
from mwpbench.solver import Prediction

_RESPONSES = ("answer", "expression", "option")


@dataclass(frozen=True)
class JudgedFile:
    """The problems of each fold, and each seed's outcomes by id. No seed is the seed ""."""

    folds: dict[int, list[Problem]]
    by_seed: dict[str, dict[str, Outcome]]
    unparsed: int

    @property
    def problems(self) -> list[Problem]:
        return [problem for fold in self.folds.values() for problem in fold]

    @property
    def has_options(self) -> bool:
        return all(problem.question.options for problem in self.problems)

    @property
    def missing(self) -> int:
        return len(self.by_seed) * len(self.problems) - sum(map(len, self.by_seed.values()))

    def is_right(self, seed: str, problem: Problem, metric: str) -> bool:
        outcome = self.by_seed[seed].get(problem.question.id)
        return bool(outcome and getattr(outcome, METRIC_FIELDS[metric]))

    def accuracy(self, metric: str) -> float:
        right = [self.is_right(seed, p, metric) for seed in self.by_seed for p in self.problems]
        return sum(right) / len(right)


def score_file(
    path: str | Path, dataset: str, *, split: str = "test", fold: int | None = None
) -> dict[str, Any]:
    """Score a JSON or CSV file of `id`, any of `answer`, `expression`, `option`, maybe `seed`.

    Without `fold`, a cross-validated dataset is scored on all its folds. Accuracies are means over
    seeds, with every problem in the denominator; `missing` and `unparsed` are totals.
    """
    judged = judge_file(Path(path), dataset, split, fold)
    return {
        "problems": len(judged.problems),
        "seeds": len(judged.by_seed),
        "answer_accuracy": judged.accuracy("answer_accuracy"),
        "option_accuracy": judged.accuracy("option_accuracy") if judged.has_options else None,
        "missing": judged.missing,
        "unparsed": judged.unparsed,
    }


def judge_file(path: Path, dataset: str, split: str, fold: int | None) -> JudgedFile:
    about = find_dataset(dataset)
    records = read_records(path, ["id"], legacy=about.legacy_encoding)
    if not any(record.has(name) for record in records for name in _RESPONSES):
        raise MwpbenchError(f"{path}: it needs one of the columns {', '.join(_RESPONSES)}")
    problems: dict[str, Problem] = {}
    folds = {}
    for at in range(about.folds) if fold is None else [fold]:
        # Folds share training and validation problems, which count once.
        folds[at] = [p for p in load_problems(dataset, split, at) if p.question.id not in problems]
        problems |= {problem.question.id: problem for problem in folds[at]}

    by_seed: dict[str, dict[str, Outcome]] = defaultdict(dict)
    unparsed = 0
    for record, answer in zip(records, numeric_column(records, "answer"), strict=True):
        name = _label(record.text("id"))
        outcomes = by_seed[_label(record.optional_text("seed") or "")]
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
    return JudgedFile(folds, dict(by_seed), unparsed)


def _label(text: str) -> str:
    """A spreadsheet turns the id 12 into 12.0."""
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


def _is_unparsed(problem: Problem, prediction: Prediction, outcome: Outcome) -> bool:
    letters = list(LETTERS[: len(problem.question.options)])
    return outcome.answer is None and not (prediction.option and outcome.option in letters)
