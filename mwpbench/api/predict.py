"""Answering a file of problems with trained runs: the function behind `mwpbench predict`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from mwpbench.api.solve import TrainedRun
from mwpbench.data.user.unanswered import Asked, read_asked, rows_of_file, rows_of_values
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.results.finding import finished_runs
from mwpbench.scoring.voting import Ballot, pooled, winner
from mwpbench.tabular.options import ReadOptions
from mwpbench.tabular.renaming import ColumnNames
from mwpbench.tabular.rows import Row

MAX_TOP = 100
_ROWS_AT_ONCE = 4096
# Of each model, so that a short list is the start of a longer one. More than the usual width of the
# beam would take a second search.
_LEAST_CANDIDATES = 5


def predict(
    runs: str | Path,
    problems: str | Path | Iterable[str | Mapping[str, Any]],
    *,
    top: int = 1,
    columns: ColumnNames = None,
    encoding: str | None = None,
) -> list[dict[str, Any]]:
    """Answer problems with a trained run, or by a vote among all the runs of a cell.

    Args:
        runs: A run's folder, a sweep with one cell, or a cell as `results:backbone+method`.
        problems: A file, a DataFrame, or a list of texts or of rows. No answers are needed.
        top: How many candidates to list for each problem.
        columns, encoding: As for a dataset's file.

    Returns:
        A row for each problem, in order: its `id`, `answer` and `expression`, the `votes` for that
        answer, and `candidates`, each with an `expression`, its `answer` and its `probability`.
        A row that cannot be read has an `error` instead, and stops no other.
    """
    options = ReadOptions.parse(columns, encoding)
    if isinstance(problems, Mapping):
        raise MwpbenchError("predict takes a list of problems or a DataFrame, and no dictionary")
    if isinstance(problems, str) and not os.access(os.path.expanduser(problems), os.F_OK):  # noqa: PTH111
        raise MwpbenchError(f"{excerpt(problems)}: no such file. To pass a text, put it in a list.")
    if isinstance(problems, str | os.PathLike):
        rows = rows_of_file(Path(problems).expanduser(), options)
    elif hasattr(problems, "columns") and hasattr(problems, "to_dict"):
        rows = rows_of_values(problems.to_dict("records"), options)
    else:
        rows = rows_of_values(problems, options)
    return list(predict_rows(runs, rows, top))


def predict_rows(runs: str | Path, rows: list[Row], top: int) -> Iterator[dict[str, Any]]:
    """Yield the answer to each row, a batch at a time."""
    if not isinstance(top, Integral) or not 1 <= int(top) <= MAX_TOP:
        raise MwpbenchError(f"top should be from 1 to {MAX_TOP}, not {excerpt(top)}")
    models = [TrainedRun(folder.path) for folder in finished_runs(runs)]
    asked = read_asked(rows, models[0].convention, models[0].language)
    for start in range(0, len(asked), _ROWS_AT_ONCE):
        batch = asked[start : start + _ROWS_AT_ONCE]
        questions = [entry.question for entry in batch if entry.question]
        ballots = [model.ballots(questions, max(top, _LEAST_CANDIDATES)) for model in models]
        by_question = zip(*ballots, strict=True)
        for entry in batch:
            yield _answered(entry, next(by_question), top) if entry.question else _refused(entry)


def _answered(entry: Asked, ballots: Sequence[Ballot], top: int) -> dict[str, Any]:
    chosen, votes = winner(ballots)
    row: dict[str, Any] = {"id": entry.id, "answer": chosen.answer, "expression": chosen.expression}
    if chosen.option:
        row["option"] = chosen.option
    row["votes"] = votes
    row["candidates"] = [
        {"expression": found.expression, "answer": found.answer, "probability": probability}
        for found, probability in pooled(ballots)[:top]
    ]
    return row


def _refused(entry: Asked) -> dict[str, Any]:
    nothing = {"answer": None, "expression": None, "votes": 0}
    return {"id": entry.id, **nothing, "candidates": [], "error": entry.error}
