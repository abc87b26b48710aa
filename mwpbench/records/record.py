"""All that a report takes from one run."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.runs.folder import RunFolder
from mwpbench.runs.format import FACTS, KNOWLEDGE, checked_search, damaged, read_checked
from mwpbench.scoring.judge import METRIC_FIELDS
from mwpbench.stats.variance import Outcomes

FAILED, DIVERGED = "failed", "diverged"


@dataclass(frozen=True)
class Scored:
    """One fold's problems: each one's id and group, and the file that says more about them."""

    problems: list[tuple[str, str | None]]
    source: Path
    stored: dict[str, list[Any]] | None = None

    @cached_property
    def facts(self) -> dict[str, list[Any]]:
        """Columns such as `seen` and `category`; none if the run did not record them."""
        path, facts = self.source, self.stored
        if facts is None:
            path = RunFolder(self.source.parent).problems
            facts = read_checked(path, FACTS)["facts"] if path.exists() else {}
        if any(len(column) != len(self.problems) for column in facts.values()):
            raise damaged(path, f"it does not describe {len(self.problems)} problems")
        return facts


@dataclass(frozen=True)
class Record:
    """A planned run has only `run`. `folder` is there unless the record is a compact one."""

    run: dict[str, Any]
    result: dict[str, Any] = field(default_factory=dict)
    outcomes: dict[str, Outcomes] = field(default_factory=dict)  # by metric, each [problems]
    losses: list[float] = field(default_factory=list)  # by epoch
    knowledge: dict[str, Any] | None = None
    search: dict[str, Any] | None = None  # without the annotations that it corrected
    folder: RunFolder | None = None
    fault: str | None = None  # FAILED or DIVERGED

    @property
    def done(self) -> bool:
        return bool(self.result)


def read_run(folder: RunFolder) -> tuple[Record, Scored | None]:
    if not folder.done:
        fault = None
        if (cause := folder.read_failure()) is not None:
            fault = DIVERGED if re.search(r"loss is -?(?:nan|inf)|diverged", cause) else FAILED
        return Record(folder.read_config()["run"], folder=folder, fault=fault), None
    result, rows = folder.read_result(), folder.read_predictions()
    if len(rows) != result["problems"]["scored"]:
        cause = f"it has {len(rows)} of {result['problems']['scored']} lines"
        raise damaged(folder.predictions, cause)
    outcomes = {
        metric: np.array([row.get(name) is True for row in rows])
        for metric, name in METRIC_FIELDS.items()
        if metric in result["metrics"]
    }
    learned = read_checked(folder.knowledge, KNOWLEDGE) if folder.knowledge.exists() else None
    search = None
    if folder.search.exists():
        search = checked_search(folder.search, read_checked(folder.search, {}))
    losses = _losses(folder)
    finite = [float(f"{x:.4g}") for x in losses if isinstance(x, float) and math.isfinite(x)]
    fault = DIVERGED if losses and losses[-1] is None else None
    record = Record(result["run"], result, outcomes, finite, learned, search, folder, fault)
    return record, Scored([(row["id"], row.get("group")) for row in rows], folder.predictions)


def _losses(folder: RunFolder) -> list[object]:
    """The logged loss by epoch, with None for NaN. Lines with a `model` are a teacher's."""
    lines = (line for line in folder.read_history() if "epoch" in line and "model" not in line)
    return [line["loss"] for line in lines if "loss" in line]
