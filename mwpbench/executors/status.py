"""The state of each run in a sweep's folder: from the disk, and from SLURM if it has jobs there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mwpbench.executors.queues import queued
from mwpbench.executors.slurm.submissions import Jobs
from mwpbench.locks import is_held
from mwpbench.store.folders import RunFolder, compact_files, is_run_done, run_folders

STATES = ("done", "running", "queued", "failed", "missing")


@dataclass(frozen=True)
class Failure:
    """A failed run."""

    id: str
    cause: str
    log: Path


@dataclass(frozen=True, kw_only=True)
class Status:
    """How many runs are in each state. `missing` ones were planned, but nothing works on them now.

    `warning` is set if SLURM did not answer, so that the counts may be out of date.
    """

    done: int
    running: int
    queued: int
    failed: int
    missing: int
    failures: tuple[Failure, ...]
    warning: str | None = None


def sweep_status(out: str | Path) -> Status:
    """Count the runs that were ever planned in the folder `out`, by their state."""
    ids = {folder.path.name for folder in run_folders(Path(out))}
    ids |= {path.stem for path in compact_files(Path(out))}
    return status_of(Path(out), sorted(ids))


def status_of(out: Path, run_ids: Sequence[str], jobs: Jobs | None = None) -> Status:
    unfinished = [run for run in run_ids if not is_run_done(out, run)]
    counts, failures = Counter(done=len(run_ids) - len(unfinished)), []
    if unfinished:
        jobs, waiting = jobs or Jobs(out, set(unfinished), must_ask=False), queued(out)
        for run in unfinished:
            state = _state(out, run, jobs, waiting)
            counts["failed" if isinstance(state, Failure) else state] += 1
            failures += [state] if isinstance(state, Failure) else []
    trouble = jobs.trouble if jobs else None
    return Status(
        **{state: counts[state] for state in STATES},
        failures=tuple(failures),
        warning=trouble and f"{trouble}. Runs that were submitted count as queued.",
    )


def _state(out: Path, run: str, jobs: Jobs, waiting: set[str]) -> str | Failure:
    folder, job = RunFolder.of(out, run), jobs.latest(run)
    held = is_held(folder.lock)
    if folder.done:  # only since the queue was read
        return "done"
    if held:
        return "running"
    if (cause := folder.read_failure()) is not None:
        return Failure(run, cause, folder.log)
    if job and job.live:
        return "running" if job.state.name == "RUNNING" else "queued"
    if run in waiting or jobs.will_submit(run):
        return "queued"
    return Failure(run, cause, job.log) if job and (cause := job.cause_of_death()) else "missing"
