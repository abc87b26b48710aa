"""What a SLURM job does: its runs side by side, each in a process, until told to stop."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path

from mwpbench.cluster.profile import Profile
from mwpbench.cluster.scheduler import SchedulerError, requeue_this_job
from mwpbench.cluster.submissions import Task
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec
from mwpbench.runs.workspace import Stopped
from mwpbench.sweep.job import run_logged
from mwpbench.sweep.status import is_done

_POLL_SECONDS = 0.2
_SHARE_FOR_SAVING = 0.7  # of the time between the warning and the limit


@dataclass(frozen=True)
class Assignment:
    """`stops` counts those that earlier jobs of these runs have made."""

    specs: list[RunSpec]
    out: Path
    task: Task
    profile: Profile
    environment: Mapping[str, str]
    stops: int

    def unfinished(self) -> list[RunSpec]:
        return [
            spec
            for spec in self.specs
            if not (is_done(self.out, spec.id) or RunFolder.of(self.out, spec.id).failure.exists())
        ]


def work(assignment: Assignment) -> None:
    """USR2 warns of the time limit. After TERM it is for SLURM to decide what follows."""
    heard: set[int] = set()
    for number in signal.SIGUSR2, signal.SIGTERM:  # in place of Submitit's, which act at once
        signal.signal(number, lambda own, _: heard.add(own))
    task, options, supervisor = assignment.task, assignment.profile.options, os.getpid()
    if task.submission.cancelled:
        return
    os.environ.update(assignment.environment)
    task.journal.note("start")
    # Without srun no warning arrives, so the job also watches the clock.
    warning = time.monotonic() + 60 * options["time"] - options["signal_delay_s"]
    fork = multiprocessing.get_context("fork")
    runs = {
        spec.id: fork.Process(
            target=_run, args=(spec, assignment, lambda: bool(heard) or os.getppid() != supervisor)
        )
        for spec in assignment.unfinished()
    }
    for process in runs.values():
        process.start()
    _wait(list(runs.values()), lambda: bool(heard) or time.monotonic() > warning)
    if not (left := assignment.unfinished()):
        return
    if not heard and time.monotonic() < warning:
        ends = {spec.id: runs[spec.id].exitcode or 0 for spec in left if spec.id in runs}
        sys.exit("; ".join(f"{run} {_ending(status)}" for run, status in ends.items()))
    task.journal.note("stop")
    _stop(list(runs.values()), _SHARE_FOR_SAVING * options["signal_delay_s"])
    stops = assignment.stops + task.journal.events.count("stop")
    wanted = signal.SIGTERM not in heard and not task.submission.cancelled
    if wanted and assignment.unfinished() and stops <= assignment.profile.max_requeues:
        _requeue()


def _run(spec: RunSpec, assignment: Assignment, must_stop: Callable[[], bool]) -> None:
    """A job that was given a GPU must use it, and one that was not must leave them alone."""
    given = assignment.profile.gpu or any(
        map(os.environ.get, ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
    )
    device = spec.settings["device"]
    if device == "auto":
        device = "cuda" if given else "cpu"
    with suppress(Stopped):
        run_logged(spec, assignment.out, device, must_stop)


def _wait(processes: list[BaseProcess], give_up: Callable[[], bool]) -> None:
    while any(process.is_alive() for process in processes) and not give_up():
        time.sleep(_POLL_SECONDS)


def _stop(processes: list[BaseProcess], seconds: float) -> None:
    """A solver that saves no checkpoints never hears the request, and is killed."""
    for process in processes:
        if process.pid and process.is_alive():
            os.kill(process.pid, signal.SIGUSR2)
    deadline = time.monotonic() + seconds
    _wait(processes, lambda: time.monotonic() > deadline)
    for process in processes:
        process.kill()


def _requeue() -> None:
    try:
        requeue_this_job()
    except SchedulerError as error:
        print(f"Not requeued, so the report job will submit these runs again. {error}")


def _ending(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status}: out of memory, or a crash"
    return f"ended with status {status} and could record nothing: is the disk full?"
