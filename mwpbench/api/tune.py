"""Searching settings on validation data: the function behind `mwpbench tune`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from mwpbench.api.submit import choose, submit_runs
from mwpbench.api.sweep import check_jobs, run_here, tasks_left
from mwpbench.config.space import read_space
from mwpbench.errors import MwpbenchError, require_extra
from mwpbench.executors.progress import new_console
from mwpbench.executors.slurm.site import LOCAL
from mwpbench.executors.status import status_of
from mwpbench.files import write_text

if TYPE_CHECKING:
    from mwpbench.tasks.tuning import Study

_HEADER = "# Written by mwpbench tune. `mwpbench sweep --grid` scores these on the test set.\n"
_TRIALS_A_ROUND = 4  # fixed, so that the trials depend on neither the machine nor `jobs`
_MOST_TRIALS = 10_000


@dataclass(frozen=True, kw_only=True)
class TuneResult:
    """The winners' grid file, and how every trial did."""

    grid: Path
    # For each cell: its `cell`, the winner's `settings` and validation `score`, its `trials`, and
    # the validation score of its defaults, `untuned`.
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

    Trials are runs of the sweep `out`, so a second call repeats none that has finished.

    Args:
        space: A YAML file that gives each setting a list of choices, or `{low, high, log}`.
        overrides: The cells, as for `run_sweep`. A trial's score is its mean over folds and seeds.
        file: The grid file to write; by default, `tuned.yaml` in `out`.
        cluster, options: As for `submit_sweep`, unless the cluster is `local`. The call waits.
    """
    check_jobs(jobs)
    require_extra("optuna", "tune")
    from mwpbench.tasks.tuning import mean_score, plan_studies

    if not 1 <= trials <= _MOST_TRIALS:
        raise MwpbenchError(f"trials should be from 1 to {_MOST_TRIALS:,}, not {trials}")
    out, console = Path(out), new_console(quiet)
    grid = Path(file or out / "tuned.yaml")
    if grid.exists() and not grid.read_bytes().startswith(_HEADER.encode()):
        raise MwpbenchError(f"{grid} is there already, and is left as it is: name a new file")
    studies = plan_studies(overrides or {}, read_space(Path(space)))
    for done in range(0, trials, _TRIALS_A_ROUND):
        count = min(_TRIALS_A_ROUND, trials - done)
        console.print(f"Trials {done + 1} to {done + count} of {trials}.")
        proposed = [(study, study.propose()) for study in studies for _ in range(count)]
        wanted = [run for _, trial in proposed for run in trial.runs]
        wanted += [run for study in studies for run in study.untuned if not done]
        runs = list({run.id: run for run in wanted}.values())
        if cluster != LOCAL:
            chosen = choose(cluster, options or {}, runs, jobs, must_ask=True)
            submit_runs(runs, out, None, chosen, console, wait=True)
        elif tasks := tasks_left(runs, out, None, console):
            run_here(tasks, out, jobs or len(tasks), console)
        status = status_of(out, [run.id for run in runs])
        if status.done + status.failed < len(runs):
            raise MwpbenchError("some trials were stopped; the same command takes them up again")
        for failure in status.failures:
            console.print(f"The trial {failure.id} failed: {failure.cause}")
        for study, trial in proposed:
            study.learn(trial, out)
    cells = [_summary(study) | {"untuned": mean_score(study.untuned, out)} for study in studies]
    blocks = [study.grid_block() for study in studies]
    write_text(grid, _HEADER + yaml.safe_dump(blocks, sort_keys=False, allow_unicode=True))
    return TuneResult(grid=grid, cells=cells)


def _summary(study: "Study") -> dict[str, Any]:
    spec = study.spec
    cell = ", ".join(filter(None, [spec.corpus.dataset.name, spec.cell.title, spec.variant]))
    if not (best := study.best):
        raise MwpbenchError(f"every trial of {cell} has failed")
    trials = [{"settings": trial.settings, "score": trial.score} for trial in study.trials]
    return {"cell": cell, "settings": best.settings, "score": best.score, "trials": trials}
