"""A run as reports see it: its record, with its outcomes unpacked and its problems listed."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from mwpbench.run_settings import TRAIN_FILE
from mwpbench.stats.variance import Outcomes
from mwpbench.store.documents import damaged, read_document
from mwpbench.store.folders import RunFolder
from mwpbench.store.records import Failure, ProblemFacts, RunConfig, RunInfo, RunResult
from mwpbench.store.searches import Search
from mwpbench.store.summaries import packed_outcomes, unpacked_outcomes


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
    """One run. One that is not done has no result and no outcomes."""

    run: RunInfo
    settings: dict[str, Any]  # by dotted name, with no paths
    failure: Failure | None = None
    result: RunResult | None = None
    outcomes: dict[str, Outcomes] = field(default_factory=dict)  # by metric, each [problems]
    scored: FoldProblems | None = None  # the problems that the outcomes follow
    folder: RunFolder | None = None  # None for a compact record

    @property
    def done(self) -> bool:
        return self.result is not None

    @property
    def losses(self) -> list[float]:
        return self.result.losses if self.result else []

    @property
    def search(self) -> Search | None:
        return self.result.search if self.result else None

    @property
    def analyses(self) -> dict[str, dict[str, Any]]:
        """What its solver put into `context.analyses`."""
        return self.result.analyses if self.result else {}


def read_run(folder: RunFolder) -> Record:
    """Read a run's folder: its record and, if it is done, the problems that it was scored on."""
    if not folder.done:
        return of_config(folder.read_config(), folder.read_failure_kind(), folder)
    result = folder.read_result()
    rows = folder.read_predictions()
    if len(rows) != result.problems.scored:
        raise damaged(folder.predictions, f"it has {len(rows)} of {result.problems.scored} lines")
    if packed_outcomes(rows, result.metrics) != result.outcomes:
        raise damaged(folder.predictions, f"its verdicts are not those of {folder.result.name}")
    scored = FoldProblems([(row.id, row.group) for row in rows], folder.predictions)
    return of_result(result, scored, folder.predictions, folder)


def of_config(config: RunConfig, failure: Failure | None, folder: RunFolder | None) -> Record:
    """A run that is not done. Its config has paths, for which its changes have titles."""
    run = config.run
    shown = {key: run.changes.get(key, value) for key, value in config.settings.items()}
    if TRAIN_FILE in shown:
        shown[TRAIN_FILE] = run.train_file
    return Record(run, shown, failure, folder=folder)


def of_result(
    result: RunResult, scored: FoldProblems, source: Path, folder: RunFolder | None
) -> Record:
    """A run that is done. Its outcomes, from the file `source`, must give its scores."""
    outcomes = {}
    for metric, score in result.metrics.items():
        try:
            outcomes[metric] = unpacked_outcomes(result.outcomes[metric], len(scored.problems))
            is_whole = abs(outcomes[metric].mean() - score) < 1e-9
        except (KeyError, ValueError):
            is_whole = False
        if not is_whole:
            raise damaged(source, f"its outcomes do not give the run's {metric}")
    return Record(result.run, result.settings, result.failure, result, outcomes, scored, folder)
