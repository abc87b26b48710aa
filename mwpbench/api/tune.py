"""Searching settings on validation data: the function behind `mwpbench tune`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from mwpbench.api.submit import choose, submit_runs
from mwpbench.api.sweep import check_jobs, run_here, tasks_left
from mwpbench.config.space import read_space
from mwpbench.errors import MwpbenchError, require_extra
from mwpbench.executors.progress import new_console
from mwpbench.executors.slurm.site import LOCAL
from mwpbench.executors.status import status_of
from mwpbench.store.trials import TrialsFile, read_winners
from mwpbench.tasks.train import Train

if TYPE_CHECKING:
    from mwpbench.tasks.tuning import Study, Trial, Tuning

_MOST_TRIALS = 10_000


@dataclass(frozen=True, kw_only=True)
class TuneResult:
    """The winners' grid file, and how every trial did."""

    grid: Path
    # For each cell, and under cross-validation each `fold`: its `cell`, the winner's `settings`
    # (none if the defaults won) and validation `score`, its `trials`, and its defaults' score,
    # `untuned`.
    cells: list[dict[str, Any]] = field(repr=False)


def tune(
    space: str | Path,
    trials: int,
    overrides: Mapping[str, Any] | None = None,
    *,
    file: str | Path | None = None,
    out: str | Path = "results",
    cluster: str | Path = LOCAL,
    options: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    quiet: bool = False,
) -> TuneResult:
    """Give each cell `trials` tries in a space, on validation data, and write the winners' grid.

    The defaults win unless a trial beats them. Under cross-validation each fold has its own trials
    and winner. Trials are runs of the sweep `out`, so a second call repeats none.

    Args:
        space: A YAML file that gives each setting a list of choices, or `{low, high, log}`.
        overrides: The cells, as for `run_sweep`. A trial's score is its mean over the seeds.
        file: The grid file to add the winners to; by default, `tuned.yaml` in `out`.
        cluster, options: As for `submit_sweep`, unless the cluster is `local`. The call waits.
    """
    check_jobs(jobs)
    require_extra("optuna", "tune")
    from mwpbench.tasks.tuning import TRIALS_A_ROUND, plan_tunings

    if not 1 <= trials <= _MOST_TRIALS:
        raise MwpbenchError(f"trials should be from 1 to {_MOST_TRIALS:,}, not {trials}")
    out, console = Path(out), new_console(quiet)
    grid = Path(file or out / "tuned.yaml")
    read_winners(grid)  # to refuse another file before any training
    tunings = plan_tunings(overrides or {}, read_space(Path(space)))
    stores = {tuning: TrialsFile(out, tuning.id) for tuning in tunings}
    studies = [(study, stores[tuning]) for tuning in tunings for study in tuning.studies]
    for done in range(0, trials, TRIALS_A_ROUND):
        count = min(TRIALS_A_ROUND, trials - done)
        console.print(f"Trials {done + 1} to {done + count} of {trials}.")
        tried = [_next_trial(study, store) for study, store in studies for _ in range(count)]
        if not done:
            tried += [study.defaults for study, _ in studies]
        runs = list({run.id: run for trial in tried for run in trial.runs}.values())
        _run_trials(runs, out, cluster, options or {}, jobs, console)
        for trial in tried:
            trial.read_score(out)
    cells = [_summary(tuning, study) for tuning in tunings for study in tuning.studies]
    for tuning, store in stores.items():
        store.write_winners(grid, tuning.grid_block())
    return TuneResult(grid=grid, cells=cells)


def _next_trial(study: "Study", store: TrialsFile) -> "Trial":
    """Add a study's next trial: the stored one, or else a new one, which is stored first."""
    settings = store.settings_of(study.fold, len(study.trials))
    if settings is None:
        settings = study.propose()
        store.add(study.fold, settings)
    return study.add(settings)


def _run_trials(
    runs: list[Train],
    out: Path,
    cluster: str | Path,
    options: Mapping[str, Any],
    jobs: int | None,
    console: Console,
) -> None:
    """Do what is left of these runs, and wait until each is done or has failed."""
    if cluster != LOCAL:
        chosen = choose(cluster, options, runs, jobs, must_ask=True)
        submit_runs(runs, out, None, chosen, console, wait=True)
    elif tasks := tasks_left(runs, out, None, console):
        run_here(tasks, out, jobs or len(tasks), console)
    status = status_of(out, [run.id for run in runs])
    if status.done + status.failed < len(runs):
        raise MwpbenchError("some trials were stopped; the same command takes them up again")
    for failure in status.failures:
        console.print(f"The trial {failure.id} failed: {failure.cause}")


def _summary(tuning: "Tuning", study: "Study") -> dict[str, Any]:
    if all(trial.score is None for trial in study.trials):
        raise MwpbenchError(f"every trial of {tuning.title} has failed")
    return {
        "cell": tuning.title,
        "fold": study.fold if tuning.is_cross_validated else None,
        "settings": study.winner.settings,
        "score": study.winner.score,
        "trials": [{"settings": trial.settings, "score": trial.score} for trial in study.trials],
        "untuned": study.defaults.score,
    }
