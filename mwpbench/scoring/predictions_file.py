"""Scoring a file of anyone's predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from mwpbench.data.catalog import find_dataset
from mwpbench.data.corpus import Corpus
from mwpbench.data.splits import ALL, load_splits
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.files import json_line, write_once
from mwpbench.problem import Problem
from mwpbench.scoring.judge import judge
from mwpbench.scoring.logs import inspect_archive, logged_replies
from mwpbench.scoring.matching import TEXT_COLUMNS, check_texts, describe_key, match_problems
from mwpbench.scoring.outcome import METRIC_FIELDS, Outcome
from mwpbench.solver import Prediction
from mwpbench.tabular.numbers import numeric_column
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.renaming import ColumnNames, Renaming
from mwpbench.tabular.rows import Row

_PREDICTED = ("answer", "response", "expression", "option")
# Beside one of these, a column `answer` may well be the gold answer.
_OUTPUTS = """response completion output generation reply prediction predicted pred model_prediction
    model_output model_response model_answer"""


@dataclass(frozen=True)
class JudgedFile:
    """A file of predictions, each judged against its problem."""

    corpus: Corpus
    split: str
    folds: dict[int, list[Problem]]  # the problems of each fold
    by_seed: dict[str, dict[str, Outcome]]  # outcomes by seed and id; with no seeds, under ""
    renamed: frozenset[str]  # the roles that `--columns` gave to its columns or the dataset's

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

    def verdicts(self, metric: str) -> list[list[bool]]:
        """Right or wrong, by seed and problem. A problem without a prediction is wrong."""
        name, ids = METRIC_FIELDS[metric], [problem.question.id for problem in self.problems]
        seeds = (self.by_seed[seed] for seed in self.seeds)
        return [[i in by_id and bool(getattr(by_id[i], name)) for i in ids] for by_id in seeds]

    def accuracy(self, metric: str) -> float:
        return fmean(chain(*self.verdicts(metric)))

    def scores(self) -> dict[str, Any]:
        """The summary that `score_file` returns."""
        outcomes = (outcome for by_id in self.by_seed.values() for outcome in by_id.values())
        unparsed = [outcome.id for outcome in outcomes if outcome.is_unreadable]
        return {
            "split": self.split,
            "problems": len(self.problems),
            "seeds": len(self.by_seed),
            "answer_accuracy": self.accuracy("answer_accuracy"),
            "option_accuracy": self.accuracy("option_accuracy") if self.has_options else None,
            "without_answer": sum(problem.answer is None for problem in self.problems),
            "missing": self.missing,
            "unparsed": len(unparsed),
            "unparsed_ids": list(dict.fromkeys(unparsed)),
        }


def score_file(
    path: str | Path,
    dataset: str | Path,
    *,
    split: str | None = None,
    fold: int | None = None,
    columns: ColumnNames = None,
    save: str | Path | None = None,
) -> dict[str, Any]:
    """Score a table of `id`, any of `answer`, `response`, `expression` and `option`, and `seed`.

    A log of lm-evaluation-harness, Inspect or lighteval is read too, with its repeats as seeds.

    Accuracies are means over seeds, with every problem in the denominator. `missing` and `unparsed`
    are totals, and `unparsed_ids` lists the problems whose prediction could not be read.
    `without_answer` counts the problems that have no gold number, and so are always wrong by value.

    Args:
        split: By default `test`. It is `all` where a user dataset names no split, and the file
            also answers problems outside the fifth that was set aside for testing.
        fold: Without it, a cross-validated dataset is scored on all its folds.
        columns: Other names for the columns of this file or the dataset's: `response=completion`.
        save: A new JSON Lines file, for each response with the value read from it and its verdict.
    """
    return judge_and_save(Path(path), dataset, split, fold, columns, save).scores()


def judge_and_save(
    path: Path,
    dataset: str | Path,
    split: str | None,
    fold: int | None,
    columns: ColumnNames,
    save: str | Path | None,
) -> JudgedFile:
    """Judge a file as `score_file` does, and write the outcomes to `save` if that is given."""
    renaming = Renaming.parse(columns)
    judged = judge_file(path, dataset, split, fold, renaming)
    renaming.check_found(judged.renamed, path)
    if save is not None:
        if Path(save).exists():
            raise MwpbenchError(f"{save} is there already, and is left as it is: name a new file")
        rows = (
            outcome.as_row() | ({"seed": seed} if seed else {})
            for seed in judged.seeds
            for outcome in judged.by_seed[seed].values()
        )
        write_once(Path(save), "".join(map(json_line, rows)))
    return judged


def judge_file(
    path: Path, dataset: str | Path, split: str | None, fold: int | None, renaming: Renaming
) -> JudgedFile:
    """Match each row to its problem and judge it. `renaming` serves the dataset's file too."""
    corpus = Corpus(find_dataset(dataset, renaming.without([*_PREDICTED[1:], "seed"])))
    contents = corpus.dataset.contents
    in_dataset = contents.renamed if contents else frozenset()
    renaming = renaming.without(in_dataset & {"answer"})
    wanted = ["id"], *([name] for name in TEXT_COLUMNS)
    rows = inspect_archive(path) or read_rows(path, *wanted, renaming=renaming)
    rows = (not renaming.roles_in(rows) and logged_replies(rows)) or rows
    renamed = renaming.roles_in(rows)
    present = [name for name in _PREDICTED if any(row.has(name) for row in rows)]
    if not present:
        raise MwpbenchError(
            f"{path}: it needs one of the columns {', '.join(_PREDICTED)}; "
            "name another with --columns response=NAME"
        )
    if not (named := [name for name in _PREDICTED if name in renamed]):
        named = [name for name in present if name != "response" or "answer" not in present]

    folds = _folds(corpus, split or "test", fold)
    problems = match_problems(rows, chain(*folds.values()))
    if split is None and contents and contents.seeded and not all(problems):
        split, folds = ALL, _folds(corpus, ALL, fold)
        problems = match_problems(rows, chain(*folds.values()))
    split = split or "test"
    matched = _all_matched(rows, problems, corpus, split)

    by_seed: dict[str, dict[str, Outcome]] = defaultdict(dict)
    predictions = _predictions(rows, named)
    for row, problem, (prediction, raw) in zip(rows, matched, predictions, strict=True):
        name, outcomes = problem.question.id, by_seed[row.label("seed") or ""]
        if name in outcomes:
            raise row.error(f"id {excerpt(name)} has a prediction already")
        outcome = judge(problem, prediction, percent=corpus.dataset.percent)
        outcomes[name] = msgspec.structs.replace(outcome, response=raw)
    if "" in by_seed and len(by_seed) > 1:
        blank = next(row for row in rows if not row.label("seed"))
        raise blank.error("'seed' is missing or empty, though other predictions have one")
    if "answer" in named and "answer" not in renamed:
        _check_not_gold(rows, [o for by_id in by_seed.values() for o in by_id.values()], matched)
    return JudgedFile(corpus, split, folds, dict(by_seed), renamed | in_dataset)


def _folds(corpus: Corpus, split: str, fold: int | None) -> dict[int, list[Problem]]:
    """Load each fold's problems. One that several folds share counts only in the first."""
    folds, seen = {}, set[str]()
    for at in range(corpus.dataset.folds) if fold is None else [fold]:
        parts = load_splits(corpus, split, at).values()
        folds[at] = [p for part in parts for p in part if p.question.id not in seen]
        ids = {problem.question.id for problem in folds[at]}
        if len(ids) < len(folds[at]):
            raise MwpbenchError(f"the splits of {corpus.dataset.name} share ids: score one of them")
        seen |= ids
    return folds


def _all_matched(
    rows: list[Row], problems: list[Problem | None], corpus: Corpus, split: str
) -> list[Problem]:
    """Return the rows' problems, or raise if a row has none or the texts show a wrong dataset."""
    for row, problem in zip(rows, problems, strict=True):
        if problem is None:
            name = corpus.dataset.name
            where = name if split == ALL else f"the {split} split of {name}"
            is_official = name == "svamp" and str(row.get("id")).startswith("chal-")
            hint = "; such ids are those of --dataset svamp-official" * is_official
            raise row.error(f"{where} has no {describe_key(row)}{hint}")
    matched = list(filter(None, problems))
    check_texts(rows, matched)
    return matched


def _predictions(rows: list[Row], names: list[str]) -> list[tuple[Prediction, str | None]]:
    """Each row's prediction from the columns `names`, and its response as it is written."""
    column = "response" if "response" in names else "answer"
    answers = numeric_column(rows, column) if column in names else [None] * len(rows)
    predictions = []
    for row, answer in zip(rows, answers, strict=True):
        expression, option = (
            row.optional_text(name) if name in names else None for name in ("expression", "option")
        )
        raw = row.get(column) if answer else None
        prediction = Prediction(expression=expression, answer=answer or "", option=option)
        predictions.append((prediction, raw if isinstance(raw, str) else None))
    return predictions


def _check_not_gold(
    rows: Sequence[Row], outcomes: Sequence[Outcome], problems: Sequence[Problem]
) -> None:
    """Refuse a column `answer` that seems to be the gold: nearly always right, beside an output."""
    output = next((name for name in _OUTPUTS.split() if rows[0].has(name)), None)
    answerable = sum(problem.answer is not None for problem in problems)
    is_saved_outcomes = rows[0].has("correct") and rows[0].has("equivalent")
    if output and not is_saved_outcomes and sum(o.correct for o in outcomes) >= 0.98 * answerable:
        raise MwpbenchError(
            f"{rows[0].path}: its column 'answer' looks like the gold answers. Say which column "
            f"to score: --columns response={output}, or --columns response=answer"
        )
