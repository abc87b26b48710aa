"""Submitting what a sweep lacks. A command does so first, and then each report job in its turn."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from mwpbench.errors import MwpbenchError, naming_full_disk
from mwpbench.executors.slurm import scheduler
from mwpbench.executors.slurm.arrays import Array, ArrayPlanner, after_any
from mwpbench.executors.slurm.holds import release_held
from mwpbench.executors.slurm.profile import Profile
from mwpbench.executors.slurm.sbatch import sbatch
from mwpbench.executors.slurm.submissions import (
    REPORT,
    RUNS,
    STAGES,
    STOP,
    Job,
    Jobs,
    Submission,
    sweep_lock,
)
from mwpbench.executors.slurm.worker import Assignment, work
from mwpbench.locks import holding
from mwpbench.store.folders import StageFolder, is_run_done
from mwpbench.tasks.task import Task, task_graph

# The report job goes in first, to be sure of a place in the queue, and is told afterwards what to
# wait for. Should the submitter die in between, it starts after this delay and submits the rest.
_REPORT_DELAY = "now+5minutes"
_SHRINKING = 0.75  # of an array that the queue has no room for
_TRIES_IN_ONE_JOB, _SECONDS_BETWEEN_TRIES, _MOST_RESTARTS = 20, 30, 1000


@dataclass(frozen=True)
class Request:
    """What one command asked for. The caps on tries and requeues count within it."""

    id: str
    tasks: list[Task]
    out: Path
    profile: Profile
    environment: Mapping[str, str]  # set in every job
    write_report: Callable[[Path], object] | None  # what each report job ends with


@dataclass
class Submitted:
    """What one round of submitting came to."""

    runs: int = 0
    deferred: int = 0  # runs that found no room in the queue, and are left to the report job
    arrays: list[str] = field(default_factory=list)  # job ids, as is `report_job`
    report_job: str | None = None


def submit(request: Request, report_job: Submission | None = None) -> Submitted:
    """Submit the tasks that are neither done nor in the queue.

    Args:
        report_job: The caller, if it is one. It leaves failed and cancelled tasks alone.
    """
    with naming_full_disk(request.out), holding(sweep_lock(request.out)):
        if report_job and report_job.cancelled:
            return Submitted()
        return _Round(request, by_user=not report_job).submit()


def conclude(arguments: tuple[Request, Submission]) -> None:
    """What the report job does: submit what is left, and write the report."""
    request, report_job = arguments
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Submitit would ignore it
    os.environ.update(request.environment)
    try:
        _submit_patiently(request, report_job)
    finally:
        if request.write_report:
            request.write_report(request.out)


def _submit_patiently(request: Request, report_job: Submission) -> None:
    """Submit, and try again while SLURM is full or down: after a requeue if it can, else here."""
    for _ in range(_TRIES_IN_ONE_JOB):
        try:
            print(submit(request, report_job))
            return
        except scheduler.SchedulerError as error:
            print(error)
        if int(os.environ.get("SLURM_RESTART_COUNT", 0)) >= _MOST_RESTARTS:
            return
        with suppress(scheduler.SchedulerError):
            scheduler.requeue_this_job()
        time.sleep(_SECONDS_BETWEEN_TRIES)


class _Round:
    """One look at the queue, and the submissions that follow from it."""

    def __init__(self, request: Request, *, by_user: bool) -> None:
        self._request, self._by_user = request, by_user
        self._out, self._profile = request.out, request.profile
        self._jobs = Jobs(self._out, {task.id for task in request.tasks})
        release_held(self._jobs)
        for old in self._jobs.live_for({task.id for task in request.tasks}):
            if old.live and old.state.stuck and old.submission.request != request.id:
                old.submission.cancel()  # this request's options may do better
        self._unfinished = task_graph((task for task in request.tasks if task.is_run), self._out)
        self._live: dict[str, list[Task]] = {}  # by job id
        self._waiting: list[Task] = []
        coming: set[str] = set()
        for task in self._unfinished:
            job = self._jobs.latest(task.id)
            if job and job.live and not task.folder(self._out).failure.exists():
                self._live.setdefault(str(job.submission.job), []).append(task)
            elif by_user or self._deserves_a_try(task, coming):
                self._waiting.append(task)
            else:
                continue
            coming.add(task.id)

    def submit(self) -> Submitted:
        for submission in self._jobs.in_queue():
            if not submission.job:  # its submitter died, or sbatch failed and yet queued it
                submission.cancel()
        if not (self._live or self._waiting):
            return Submitted()
        report_job = self._report_job()
        done = Submitted(report_job=report_job.job)
        try:
            for array, job_id in self._submit_arrays() if self._waiting else ():
                done.arrays.append(job_id)
                done.runs += sum(task.is_run for task in array.tasks)
        except BaseException:
            with suppress(MwpbenchError):
                report_job.cancel()
            raise
        done.deferred = sum(task.is_run for task in self._waiting) - done.runs
        if not (self._live or done.arrays):
            report_job.cancel()
            raise scheduler.QueueFull(
                "you have as many jobs in SLURM's queue as it allows; try later"
            )
        after = after_any([*self._live, *done.arrays])
        with suppress(scheduler.SchedulerError):  # it then starts early, and submits a successor
            scheduler.start_after(str(report_job.job), after)
        return done

    def _jobs_of(self, task: Task) -> list[Job]:
        """The jobs that this request has had for a task."""
        return [j for j in self._jobs.of(task.id) if j.submission.request == self._request.id]

    def _is_done(self, task_id: str) -> bool:
        return is_run_done(self._out, task_id) or StageFolder.of(self._out, task_id).done

    def _stops(self, task: Task) -> int:
        return sum(job.events.count(STOP) for job in self._jobs_of(task))

    def _deserves_a_try(self, task: Task, coming: set[str]) -> bool:
        """Whether a report job should submit a task, given the ids of those still to be run.

        One that has used up its tries, or that needs a failed one, is marked as failed.
        """
        jobs, profile, folder = self._jobs_of(task), self._profile, task.folder(self._out)
        if folder.failure.exists() or task.inherit_failure(self._out):
            return False
        if jobs and jobs[-1].cancelled:
            return False
        if (stops := self._stops(task)) > profile.max_requeues:
            cause = (
                f"it was stopped {stops} times, which is past max_requeues; its checkpoint is kept"
            )
        elif (tries := sum(not job.ended_in_order for job in jobs)) >= profile.max_tries:
            cause = f"{jobs[-1].cause_of_death() or 'its job was lost'}; tries: {tries}"
        else:
            return all(need.id in coming for need in task.unmet_needs(self._out))
        folder.write_failure(cause, f"The log of its last job is {jobs[-1].log}\n")
        return False

    def _report_job(self) -> Submission:
        """Submit a report job in place of a pending one, or keep that if nothing is submitted."""
        wanted = {task.id for task in self._unfinished}
        for job in self._jobs.all:
            old = job.submission
            if old.kind == REPORT and old.job and job.live and job.state.name == "PENDING":
                covered = {task for task in job.task_ids if not self._is_done(task)}
                if covered == wanted and not self._waiting:
                    return old
                if covered <= wanted:
                    old.cancel()
        options = self._profile.for_report()
        flags = {**options.get("additional_parameters", {}), "begin": _REPORT_DELAY}
        submission = self._record(REPORT, [self._unfinished])
        return sbatch(
            submission,
            self._profile.interpreter,
            options | {"additional_parameters": flags},
            conclude,
            [(self._request, submission)],
        )

    def _submit_arrays(self) -> Iterator[tuple[Array, str]]:
        """Submit as many jobs as the queue has room for; yield each array with its job id."""
        profile = self._profile
        for task in self._waiting if self._by_user else []:
            task.enlist(self._out)
        planner = ArrayPlanner(profile, profile.max_array_size or scheduler.largest_array())
        for job_id, tasks in self._live.items():
            planner.note_in_queue(tasks, job_id)
        room = len(self._waiting)
        if profile.max_submit:
            room = profile.max_submit - scheduler.jobs_in_queue()
        for whole in planner.arrays(self._waiting):
            while room > 0:
                array = replace(whole, jobs=whole.jobs[:room])
                try:
                    job_id = self._submit_array(array, planner.options(array))
                except scheduler.QueueFull:
                    room = int(len(array.jobs) * _SHRINKING)
                    continue
                planner.note_submitted(array, job_id)
                room -= len(array.jobs)
                yield array, job_id
                break

    def _submit_array(self, array: Array, options: dict[str, Any]) -> str:
        submission = self._record(STAGES if array.drops_gpu else RUNS, array.jobs)
        bare = msgspec.structs.replace(submission, tasks=[])  # no job needs the others' ids
        assignments = [
            Assignment(
                tasks,
                self._out,
                Job(bare, index),
                self._profile,
                self._request.environment,
                earlier_stops=max(map(self._stops, tasks)),
            )
            for index, tasks in enumerate(array.jobs)
        ]
        return str(sbatch(submission, self._profile.interpreter, options, work, assignments).job)

    def _record(self, kind: str, jobs: list[list[Task]]) -> Submission:
        ids = [[task.id for task in tasks] for tasks in jobs]
        prefix = self._profile.options["job_name"]
        return Submission.new(self._out, prefix, kind, self._request.id, ids)
