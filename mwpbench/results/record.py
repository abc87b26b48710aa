"""A run's record: all that a report takes from it, read from its folder."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.scoring.outcome import METRIC_FIELDS
from mwpbench.stats.variance import Outcomes
from mwpbench.store.documents import damaged, read_document
from mwpbench.store.folders import RunFolder
from mwpbench.store.graphs import GraphSummary
from mwpbench.store.records import ProblemFacts, RunInfo, RunResult
from mwpbench.store.searches import Search

FAILED, DIVERGED = "failed", "diverged"


@dataclass(frozen=True)
class FoldProblems:
    """The problems that are scored in one fold."""

    problems: list[tuple[str, str | None]]  # each one's id and group
    source: Path  # the file that they were read from
    stored_facts: dict[str, list[Any]] | None = None  # None if they are in a file beside that

    @cached_property
    def facts(self) -> dict[str, list[Any]]:
        """Columns such as `seen` and `category`; none if the run did not record them."""
        path, facts = self.source, self.stored_facts
        if facts is None:
            path = RunFolder(self.source.parent).problems
            facts = read_document(path, ProblemFacts).facts if path.exists() else {}
        if any(len(column) != len(self.problems) for column in facts.values()):
            raise damaged(path, f"it does not describe {len(self.problems)} problems")
        return facts


@dataclass(frozen=True)
class Record:
    """A run as reports see it. One that is not done has no result and no outcomes."""

    run: RunInfo
    result: RunResult | None = None
    outcomes: dict[str, Outcomes] = field(default_factory=dict)  # by metric, each [problems]
    losses: list[float] = field(default_factory=list)  # by epoch
    knowledge: GraphSummary | None = None
    search: Search | None = None
    folder: RunFolder | None = None  # None for a compact record
    fault: str | None = None  # FAILED or DIVERGED
    scored: FoldProblems | None = None  # the problems that the outcomes follow

    @property
    def done(self) -> bool:
        return self.result is not None


def read_run(folder: RunFolder) -> Record:
    """Read a run's folder: its record and, if it is done, the problems that it was scored on."""
    if not folder.done:
        fault = None
        if (cause := folder.read_failure()) is not None:
            fault = DIVERGED if re.search(r"loss is -?(?:nan|inf)|diverged", cause) else FAILED
        return Record(folder.read_config().run, folder=folder, fault=fault)
    result, rows = folder.read_result(), folder.read_predictions()
    if len(rows) != result.problems.scored:
        raise damaged(folder.predictions, f"it has {len(rows)} of {result.problems.scored} lines")
    outcomes = {
        metric: np.array([*map(attrgetter(name), rows)], dtype=bool)
        for metric, name in METRIC_FIELDS.items()
        if metric in result.metrics
    }
    graph = read_document(folder.knowledge, GraphSummary) if folder.knowledge.exists() else None
    search = read_document(folder.search, Search) if folder.search.exists() else None
    # Lines with a `model` are a teacher's, and a loss of NaN is logged as None.
    epochs = (line for line in folder.read_history() if "epoch" in line and "model" not in line)
    losses = [line["loss"] for line in epochs if "loss" in line]
    finite = [float(f"{x:.4g}") for x in losses if isinstance(x, float) and math.isfinite(x)]
    fault = DIVERGED if losses and losses[-1] is None else None
    scored = FoldProblems([(row.id, row.group) for row in rows], folder.predictions)
    return Record(result.run, result, outcomes, finite, graph, search, folder, fault, scored)
