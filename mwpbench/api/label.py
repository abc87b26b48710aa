"""Equations for a dataset that has only answers: the function behind `mwpbench label`."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mwpbench.api.datasets import problem_row
from mwpbench.api.sweep import run_in_process
from mwpbench.config.components import default_components
from mwpbench.data.splits import ALL, load_splits
from mwpbench.errors import MwpbenchError
from mwpbench.files import json_line, write_once
from mwpbench.frames import frame
from mwpbench.store.documents import read_document
from mwpbench.store.records import Labels
from mwpbench.tasks.plan import plan_one

if TYPE_CHECKING:
    import pandas as pd


def label_dataset(
    dataset: str | Path,
    overrides: Mapping[str, Any] | None = None,
    *,
    file: str | Path | None = None,
    out: str | Path = "results",
    min_confidence: float = 0.0,
) -> "pd.DataFrame":
    """Give a dataset training equations: the formulas that an answer-only method chose for it.

    Every problem is listed, with its `split`. The dataset's equations are dropped, and
    problems that the run held out get none. The run is kept in the sweep `out`.

    Args:
        file: A new JSON Lines file to write, which the supervised methods take as a dataset.
        min_confidence: A formula with less is left out; its problem stays.
    """
    return frame(labelled_rows(dataset, overrides or {}, file, Path(out), min_confidence))


def labelled_rows(
    dataset: str | Path,
    overrides: Mapping[str, Any],
    file: str | Path | None,
    out: Path,
    min_confidence: float,
) -> list[dict[str, Any]]:
    """Do the work of `label_dataset`, returning plain rows."""
    if not 0 <= min_confidence <= 1:
        raise MwpbenchError(f"the minimum confidence should be from 0 to 1, not {min_confidence}")
    if "dataset" in overrides:
        raise MwpbenchError("the dataset is named twice")
    if file is not None:
        _check_target(Path(file))
    method = default_components().labelling_method
    spec = plan_one({"method": method, **overrides, "dataset": dataset})
    if spec.supervision != "answers":
        raise MwpbenchError(f"{spec.cell.method.title} learns from equations, so it makes none")
    folder = run_in_process(spec, out)
    if not folder.labels.exists():
        raise MwpbenchError(f"{spec.cell.method.title} chooses no labels; use method={method}")
    labels = {label.id: label for label in read_document(folder.labels, Labels).labels}
    labeller = f"model: {spec.cell.title}, run {spec.id}"
    rows = []
    for split, problems in load_splits(spec.corpus, ALL, spec.fold).items():
        for problem in problems:
            row = problem_row(replace(problem, equation=None, flaw=None)) | {"split": split}
            label = labels.get(problem.question.id) if split == "train" else None
            if label and label.confidence >= min_confidence:
                row |= label.as_dict() | {"labelled_by": labeller}
            rows.append(row)
    if file is not None:
        _check_target(Path(file))
        write_once(Path(file), "".join(map(json_line, rows)))
    return rows


def _check_target(file: Path) -> None:
    if file.exists():
        raise MwpbenchError(f"{file} is there already, and is left as it is: name a new file")
    if file.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        raise MwpbenchError(f"{file}: labels are written as JSON Lines, so end its name in .jsonl")
    file.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=file.parent).close()  # to fail before the training, if at all
