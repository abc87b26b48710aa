"""Searching a cell's settings: the trials that Optuna proposes, as the runs that score them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from mwpbench import identity
from mwpbench.config.grid import BY_FOLD
from mwpbench.config.overrides import COLUMNS, ENCODING
from mwpbench.config.space import Range, Space
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.run_settings import TUNED
from mwpbench.tasks.plan import plan
from mwpbench.tasks.spec import RunSpec
from mwpbench.tasks.train import Train

TRIALS_A_ROUND = 4  # fixed, so that the trials depend on neither the machine nor `jobs`
_SHARED = ("seed", COLUMNS, ENCODING)
_RANDOM_TRIALS = 8  # before the sampler starts to learn from scores


@dataclass
class Trial:
    """Some settings, with the runs that score them on validation data: one for each seed."""

    settings: dict[str, Any]
    runs: list[Train]
    score: float | None = None  # the mean of its runs'; None unless all are done

    def read_score(self, out: Path) -> None:
        if all(run.folder(out).done for run in self.runs):
            results = (run.folder(out).read_result() for run in self.runs)
            self.score = fmean(result.metrics[result.run.metric] for result in results)


class Study:
    """The search for a cell's settings on one fold, which sees that fold's training part alone.

    The other folds' validation problems are this one's test problems, so no score is shared.
    """

    def __init__(self, fixed: dict[str, Any], spec: RunSpec, space: Space) -> None:
        """`fixed` has the overrides that make the cell, and `spec` is one of the fold's runs."""
        self.fold = spec.fold
        self.trials: list[Trial] = []
        self._fixed = fixed | {"fold": spec.fold, "validate": True}
        self._space = space
        self._distributions = {key: _distribution(spec.settings[key], space[key]) for key in space}
        self.defaults = self._trial({})

    @property
    def winner(self) -> Trial:
        """The defaults, unless a trial scores higher; of equal trials, the first."""
        scored = [trial for trial in (self.defaults, *self.trials) if trial.score is not None]
        return max(scored, key=lambda trial: trial.score or 0)

    def add(self, settings: dict[str, Any]) -> Trial:
        self.trials.append(self._trial(settings))
        return self.trials[-1]

    def propose(self) -> dict[str, Any]:
        """Draw the next trial's settings. They follow from its number and the earlier rounds."""
        number = len(self.trials)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=_RANDOM_TRIALS)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(map(self._for_optuna, self.trials[: number - number % TRIALS_A_ROUND]))
        drawn = study.ask(self._distributions).params
        return {key: self._setting(key, drawn[key]) for key in self._space}

    def _trial(self, settings: dict[str, Any]) -> Trial:
        return Trial(settings, [Train(spec) for spec in plan(None, self._fixed | settings)])

    def _setting(self, key: str, drawn: Any) -> Any:
        values = self._space[key]
        if not isinstance(values, Range):
            return values[drawn]
        if isinstance(drawn, int):
            return drawn
        return min(values.high, max(values.low, float(f"{drawn:.3g}")))

    def _for_optuna(self, trial: Trial) -> optuna.trial.FrozenTrial:
        """A trial as the sampler learns from it. A failed one is as bad as can be."""
        params = dict(trial.settings)
        for key, values in self._space.items():
            if not isinstance(values, Range):
                params[key] = values.index(params[key])
        return optuna.trial.create_trial(
            params=params, distributions=self._distributions, value=trial.score or 0
        )


class Tuning:
    """A cell that is being tuned, with a study for each of its folds."""

    def __init__(self, runs: Sequence[RunSpec], given: Mapping[str, Any], space: Space) -> None:
        self.spec = spec = runs[0]
        self.fixed = _overrides_of(spec, given)
        space = {key: values for key, values in space.items() if key in spec.settings}
        if not space:
            raise MwpbenchError(f"{spec.cell.title} has none of the settings in the space")
        for key, values in space.items():  # so that no trial is refused hours later
            ends = _ends(spec.settings[key], values) if isinstance(values, Range) else values
            plan(None, self.fixed | {key: ends})
        by_fold = {run.fold: run for run in runs}
        self.studies = [Study(self.fixed, run, space) for _, run in sorted(by_fold.items())]
        seeds = sorted({run.seed for run in runs})
        key = identity.tuning_key(spec.cell_key, seeds, space)
        self.id = "_".join([*spec.cell.names.values(), key])

    @property
    def title(self) -> str:
        spec = self.spec
        return ", ".join(filter(None, [spec.corpus.dataset.name, spec.cell.title, spec.variant]))

    @property
    def is_cross_validated(self) -> bool:
        return self.spec.corpus.dataset.folds > 1

    def grid_block(self) -> dict[str, Any]:
        """The winners, as a block of a grid file that scores them on the test set."""
        winners = {study.fold: study.winner.settings for study in self.studies}
        settings = {BY_FOLD: winners} if self.is_cross_validated else winners[0]
        return self.fixed | settings | {TUNED: len(self.studies[0].trials)}


def plan_tunings(overrides: Mapping[str, Any], space: Space) -> list[Tuning]:
    """Plan the tuning of each cell of a sweep with these overrides."""
    for key in overrides.keys() & {"validate", *space}:
        why = "tuning always scores on validation data" if key == "validate" else "the space has it"
        raise MwpbenchError(f"{key} cannot be set: {why}")
    cells: dict[str, list[RunSpec]] = {}
    for spec in plan(None, overrides):
        cells.setdefault(spec.cell_key, []).append(spec)
    known = {key for runs in cells.values() for key in runs[0].settings}
    for key in space.keys() - known:
        raise unknown("setting in the space", key, known)
    return [Tuning(runs, overrides, space) for runs in cells.values()]


def _distribution(default: Any, values: Range | list[Any]) -> BaseDistribution:
    """Optuna's form of a setting's values. Choices go by their places, as they may be any value."""
    if not isinstance(values, Range):
        return CategoricalDistribution(range(len(values)))
    low, high = _ends(default, values)
    kind = IntDistribution if isinstance(low, int) else FloatDistribution
    return kind(low, high, log=values.log)


def _ends(default: Any, values: Range) -> list[Any]:
    """A range's ends: whole numbers, if the setting's default is one."""
    ends = [values.low, values.high]
    is_whole = type(default) is int and all(end % 1 == 0 for end in ends)
    return [*map(int if is_whole else float, ends)]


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
            is_path = spec.cell.schema[key].is_path and os.access(str(value), os.F_OK)
            own[key] = str(Path(value).absolute()) if is_path else value
    return own
