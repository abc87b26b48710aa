"""Tuning one cell: the trials that Optuna proposes, each as the ordinary runs that score it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna

from mwpbench.config.cell import KNOWLEDGE, TUNED
from mwpbench.config.overrides import NAMES_OR_PATHS
from mwpbench.config.space import Range, Space
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.tasks.plan import COLUMNS, plan
from mwpbench.tasks.spec import RunSpec
from mwpbench.tasks.train import Train

_SHARED = ("fold", "seed", COLUMNS)  # a trial's score is the mean over the first two
_RANDOM_TRIALS = 8  # before the sampler starts to learn from scores


@dataclass
class Trial:
    settings: dict[str, Any]
    runs: list[Train]
    handle: optuna.Trial
    score: float | None = None  # on validation data; None if a run has failed


class Study:
    """A cell's trials. The sampler is seeded, so a second call proposes the same ones."""

    def __init__(self, fixed: dict[str, Any], spec: RunSpec, space: Space) -> None:
        """`fixed` has the overrides that make the cell, and `spec` is one of its runs."""
        self.fixed, self.spec, self.trials = fixed, spec, list[Trial]()
        self._space = {key: values for key, values in space.items() if key in spec.settings}
        if not self._space:
            raise MwpbenchError(f"{spec.cell.title} has none of the settings in the space")
        for key, values in self._space.items():  # so that no trial is refused hours later
            ends = self._ends(key, values) if isinstance(values, Range) else values
            plan(None, fixed | {key: ends})
        # A yardstick, and no trial: the defaults may have had more tuning than the others' have.
        self.untuned = self._runs({})
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=_RANDOM_TRIALS)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)

    @property
    def best(self) -> Trial | None:
        """The trial with the highest score; of equal ones, the first."""
        scored = (trial for trial in self.trials if trial.score is not None)
        return max(scored, key=lambda trial: trial.score or 0, default=None)

    def propose(self) -> Trial:
        handle = self._study.ask()
        settings = {key: self._suggest(handle, key) for key in self._space}
        self.trials.append(Trial(settings, self._runs(settings), handle))
        return self.trials[-1]

    def learn(self, trial: Trial, out: Path) -> None:
        """Score a trial whose runs have ended. To the sampler, a failed one is as bad as can be."""
        trial.score = mean_score(trial.runs, out)
        self._study.tell(trial.handle, trial.score or 0)

    def grid_block(self) -> dict[str, Any]:
        """The winner, as a block of a grid file that scores it on the test set."""
        assert self.best
        return self.fixed | self.best.settings | {TUNED: len(self.trials)}

    def _runs(self, settings: dict[str, Any]) -> list[Train]:
        return [*map(Train, plan(None, self.fixed | settings | {"validate": True}))]

    def _suggest(self, handle: optuna.Trial, key: str) -> Any:
        values = self._space[key]
        if not isinstance(values, Range):
            return values[handle.suggest_categorical(key, range(len(values)))]
        low, high = self._ends(key, values)
        if isinstance(low, int):
            return handle.suggest_int(key, low, high, log=values.log)
        drawn = handle.suggest_float(key, low, high, log=values.log)
        return min(high, max(low, float(f"{drawn:.3g}")))

    def _ends(self, key: str, values: Range) -> list[Any]:
        """A range's ends: whole numbers, if the setting's default is one."""
        ends = [values.low, values.high]
        is_whole = type(self.spec.settings[key]) is int and all(end % 1 == 0 for end in ends)
        return [*map(int if is_whole else float, ends)]


def mean_score(runs: list[Train], out: Path) -> float | None:
    """The mean of runs' headline scores; None unless all are done."""
    if not all(run.folder(out).done for run in runs):
        return None
    results = (run.folder(out).read_result() for run in runs)
    return fmean(result.metrics[result.run.metric] for result in results)


def plan_studies(overrides: Mapping[str, Any], space: Space) -> list[Study]:
    """Make a study for each cell of a sweep with these overrides."""
    for key in overrides.keys() & {"validate", *space}:
        why = "tuning always scores on validation data" if key == "validate" else "the space has it"
        raise MwpbenchError(f"{key} cannot be set: {why}")
    cells = {spec.cell_key: spec for spec in plan(None, overrides)}
    known = {key for spec in cells.values() for key in spec.settings}
    for key in space.keys() - known:
        raise unknown("setting in the space", key, known)
    return [Study(_overrides_of(spec, overrides), spec, space) for spec in cells.values()]


def _overrides_of(spec: RunSpec, given: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides that make just this run's cell, from any folder."""
    contents = spec.corpus.dataset.contents
    own: dict[str, Any] = spec.cell.names | ({"dataset": contents.location} if contents else {})
    if spec.cell.method.standalone:
        del own["backbone"]
    for key, values in given.items():
        if key in _SHARED:
            own[key] = [*values] if isinstance(values, list | tuple | range) else values
        elif key in spec.settings:
            value = spec.pinned_from.get(key, spec.settings[key])
            is_path = key in (*NAMES_OR_PATHS, KNOWLEDGE) and os.access(str(value), os.F_OK)
            own[key] = str(Path(value).absolute()) if is_path else value
    return own
