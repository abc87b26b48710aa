"""Scoring a file of anyone's predictions."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mwpbench.data.columns import numeric_column
from mwpbench.data.formats.reading import read_records
from mwpbench.data.problem import Problem
from mwpbench.data.records import Record
from mwpbench.data.splits import ALL, load_splits
from mwpbench.data.store import Corpus
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.options import read_letter
from mwpbench.metrics import METRIC_FIELDS, Outcome, judge
from mwpbench.solver import Prediction

_RESPONSES = ("answer", "expression", "option")


@dataclass(frozen=True)
class JudgedFile:
    """The problems of each fold, and each seed's outcomes by id. No seed is the seed ""."""

    corpus: Corpus
    split: str
    folds: dict[int, list[Problem]]
    by_seed: dict[str, dict[str, Outcome]]
    unparsed: int

    @property
    def problems(self) -> list[Problem]:
        return [problem for fold in self.folds.values() for problem in fold]

    @property
    def seeds(self) -> list[str]:
        return sorted(self.by_seed, key=lambda seed: (len(seed), seed))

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

    def scores(self) -> dict[str, Any]:
        return {
            "split": self.split,
            "problems": len(self.problems),
            "seeds": len(self.by_seed),
            "answer_accuracy": self.accuracy("answer_accuracy"),
            "option_accuracy": self.accuracy("option_accuracy") if self.has_options else None,
            "missing": self.missing,
            "unparsed": self.unparsed,
        }


def score_file(
    path: str | Path, dataset: str | Path, *, split: str | None = None, fold: int | None = None
) -> dict[str, Any]:
    """Score a table of `id`, any of `answer`, `expression` and `option`, and perhaps `seed`.

    Accuracies are means over seeds, with every problem in the denominator; `missing` and `unparsed`
    are totals.

    Args:
        split: By default `test`. For a user's dataset that names no split, it is `all` if the
            predictions go beyond the seeded test part.
        fold: Without it, a cross-validated dataset is scored on all its folds.
    """
    return judge_file(Path(path), dataset, split, fold).scores()


def judge_file(path: Path, dataset: str | Path, split: str | None, fold: int | None) -> JudgedFile:
    corpus = Corpus.open(dataset)
    about = corpus.dataset
    records = read_records(path, ["id"], legacy=about.legacy_encoding)
    if not any(record.has(name) for record in records for name in _RESPONSES):
        raise MwpbenchError(f"{path}: it needs one of the columns {', '.join(_RESPONSES)}")
    folds = _folds(corpus, split or "test", fold)
    problems = _ById(folds)
    seeded = about.contents and about.contents.seeded
    if split is None and seeded and not all(map(problems.find, records)):
        split, folds = ALL, _folds(corpus, ALL, fold)
        problems = _ById(folds)
    split = split or "test"

    by_seed: dict[str, dict[str, Outcome]] = defaultdict(dict)
    unparsed = 0
    for record, answer in zip(records, numeric_column(records, "answer"), strict=True):
        if not (problem := problems.find(record)):
            where = about.name if split == ALL else f"the {split} split of {about.name}"
            raise record.fault(f"{where} has no id {excerpt(record.label('id'))}")
        name, outcomes = problem.question.id, by_seed[record.label("seed") or ""]
        if name in outcomes:
            raise record.fault(f"id {excerpt(name)} has a prediction already")
        prediction = _prediction(record, answer, len(problem.question.options))
        outcomes[name] = judge(problem, prediction, percent=about.percent)
        unparsed += outcomes[name].answer is None and not read_letter(
            prediction.option or "", len(problem.question.options)
        )
    if "" in by_seed and len(by_seed) > 1:
        blank = next(record for record in records if not record.label("seed"))
        raise blank.fault("'seed' is missing or empty, though other predictions have one")
    return JudgedFile(corpus, split, folds, dict(by_seed), unparsed)


def _folds(corpus: Corpus, split: str, fold: int | None) -> dict[int, list[Problem]]:
    """Folds share training and validation problems, which count once."""
    folds, seen = {}, set[str]()
    for at in range(corpus.dataset.folds) if fold is None else [fold]:
        parts = load_splits(corpus, split, at).values()
        folds[at] = [p for part in parts for p in part if p.question.id not in seen]
        ids = {problem.question.id for problem in folds[at]}
        if len(ids) < len(folds[at]):
            raise MwpbenchError(f"the splits of {corpus.dataset.name} share ids: score one of them")
        seen |= ids
    return folds


class _ById:
    """A spreadsheet also drops the zeros of the id 007."""

    def __init__(self, folds: dict[int, list[Problem]]) -> None:
        self._exact = {p.question.id: p for problems in folds.values() for p in problems}
        self._as_numbers = defaultdict(list)
        for name, problem in self._exact.items():
            self._as_numbers[re.sub(r"^0+(?=[0-9]+$)", "", name)].append(problem)

    def find(self, record: Record) -> Problem | None:
        name = record.label("id") or record.text("id")
        alike = self._as_numbers.get(name, [])
        return self._exact.get(name) or (alike[0] if len(alike) == 1 else None)


def _prediction(record: Record, answer: str | None, options: int) -> Prediction:
    """A language model may give its letter in either column, and within a sentence."""
    option = record.optional_text("option")
    letter = read_letter(option or answer or "", options)
    return Prediction(
        expression=record.optional_text("expression"), answer=answer, option=letter or option
    )
