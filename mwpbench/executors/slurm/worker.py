"""What a SLURM job does: its tasks side by side, each in a process, until told to stop."""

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

from mwpbench.errors import MwpbenchError
from mwpbench.executors.process import run_logged
from mwpbench.executors.slurm.holds import release_held
from mwpbench.executors.slurm.profile import Profile
from mwpbench.executors.slurm.scheduler import SchedulerError, requeue_this_job
from mwpbench.executors.slurm.submissions import START, STOP, TOO_EARLY, Job, Jobs
from mwpbench.tasks.task import Task

_POLL_SECONDS = 0.2
_SHARE_FOR_SAVING = 0.7  # of the time between the warning and the limit


@dataclass(frozen=True)
class Assignment:
    """All that one job is handed."""

    tasks: list[Task]
    out: Path
    job: Job
    profile: Profile
    environment: Mapping[str, str]
    earlier_stops: int  # how often earlier jobs of these tasks were stopped

    def unfinished(self) -> list[Task]:
        """The tasks that are neither done nor failed."""
        left = (task for task in self.tasks if not task.folder(self.out).done)
        return [task for task in left if not task.folder(self.out).failure.exists()]


def work(assignment: Assignment) -> None:
    """Do a job: run its tasks, and then release any of the sweep's jobs that a fault has held."""
    try:
        _run_tasks(assignment)
    finally:
        with suppress(MwpbenchError, OSError):
            release_held(Jobs(assignment.out, ()))


def _run_tasks(assignment: Assignment) -> None:
    """Run a job's tasks. On USR2, the time limit's warning, save and requeue; on TERM, save."""
    heard: set[int] = set()
    for number in signal.SIGUSR2, signal.SIGTERM:  # in place of Submitit's, which act at once
        signal.signal(number, lambda received, _: heard.add(received))
    job, out, options = assignment.job, assignment.out, assignment.profile.options
    if job.submission.cancelled:
        return
    os.environ.update(assignment.environment)
    job.note(START)
    # Without srun no warning arrives, so the job also watches the clock.
    warning = time.monotonic() + 60 * options["time"] - options["signal_delay_s"]
    fork, supervisor = multiprocessing.get_context("fork"), os.getpid()
    processes = {
        task.id: fork.Process(
            target=_run, args=(task, assignment, lambda: bool(heard) or os.getppid() != supervisor)
        )
        for task in assignment.unfinished()
        if not (task.inherit_failure(out) or task.unmet_needs(out))
    }
    for process in processes.values():
        process.start()
    _wait(list(processes.values()), lambda: bool(heard) or time.monotonic() > warning)
    if not (left := [task.id for task in assignment.unfinished() if task.id in processes]):
        if assignment.unfinished():  # the report job submits these again, after what they need
            job.note(TOO_EARLY)
        return
    if not heard and time.monotonic() < warning:
        sys.exit("; ".join(f"{task} {_ending(processes[task].exitcode or 0)}" for task in left))
    job.note(STOP)
    _stop(list(processes.values()), _SHARE_FOR_SAVING * options["signal_delay_s"])
    stops = assignment.earlier_stops + job.events.count(STOP)
    wanted = signal.SIGTERM not in heard and not job.submission.cancelled
    if wanted and assignment.unfinished() and stops <= assignment.profile.max_requeues:
        _requeue()


def _run(task: Task, assignment: Assignment, must_stop: Callable[[], bool]) -> None:
    """Run one task. A job that was given a GPU must use it, and any other must leave GPUs alone."""
    has_gpu = assignment.profile.gpu or any(
        map(os.environ.get, ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
    )
    device = task.device if task.device != "auto" else "cuda" if has_gpu else "cpu"
    run_logged(task, assignment.out, device, must_stop)


def _wait(processes: list[BaseProcess], give_up: Callable[[], bool]) -> None:
    while any(process.is_alive() for process in processes) and not give_up():
        time.sleep(_POLL_SECONDS)


def _stop(processes: list[BaseProcess], seconds: float) -> None:
    """Ask the processes to save and stop, and kill those that have not within `seconds`."""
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
        print(f"Not requeued, so the report job will submit these tasks again. {error}")


def _ending(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status}: out of memory, or a crash"
    return f"ended with status {status} and could record nothing: is the disk full?"
