"""All that a report takes from one run."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.metrics import METRIC_FIELDS
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.format import FACTS, KNOWLEDGE, checked_search, damaged, read_checked
from mwpbench.stats.variance import Outcomes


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

    @property
    def done(self) -> bool:
        return bool(self.result)


def read_run(folder: RunFolder) -> tuple[Record, Scored | None]:
    if not folder.done:
        return Record(folder.read_config()["run"], folder=folder), None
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
    record = Record(result["run"], result, outcomes, _losses(folder), learned, search, folder)
    return record, Scored([(row["id"], row.get("group")) for row in rows], folder.predictions)


def _losses(folder: RunFolder) -> list[float]:
    """A solver logs what it likes. A line with a `model` is about, say, its teacher."""
    lines = (line for line in folder.read_history() if "epoch" in line and "model" not in line)
    losses = (line.get("loss") for line in lines)
    return [float(f"{x:.4g}") for x in losses if isinstance(x, float) and math.isfinite(x)]
