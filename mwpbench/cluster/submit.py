"""Submitting what a sweep lacks. A command does so first, and then each report job in its turn."""

import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mwpbench.cluster import scheduler
from mwpbench.cluster.arrays import Array, Layout, after_any
from mwpbench.cluster.profile import Profile
from mwpbench.cluster.sbatch import Refused, sbatch
from mwpbench.cluster.submissions import REPORT, RUNS, Jobs, Submission, Task, sweep_lock
from mwpbench.cluster.worker import Assignment, work
from mwpbench.errors import MwpbenchError
from mwpbench.locks import holding
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.status import is_done

# The report job goes in first, to be sure of a place in the queue, and is told afterwards what to
# wait for. Should the submitter die in between, it starts after this delay and submits the rest.
_REPORT_DELAY = "now+5minutes"
_SHRINKING = 0.75
_TRIES_IN_ONE_JOB, _SECONDS_BETWEEN_TRIES, _MOST_RESTARTS = 20, 30, 1000


@dataclass(frozen=True)
class Request:
    """What one command asked for. The caps on tries and requeues count within it."""

    id: str
    specs: list[RunSpec]
    out: Path
    profile: Profile
    environment: Mapping[str, str]


@dataclass
class Submitted:
    """`deferred` runs found no room in the queue, and are left to the report job."""

    runs: int = 0
    deferred: int = 0
    arrays: list[str] = field(default_factory=list)
    report_job: str | None = None


def submit(request: Request, reporter: Submission | None = None) -> Submitted:
    """`reporter` is the report job that calls, which leaves failed and cancelled runs alone."""
    with holding(sweep_lock(request.out)):
        if reporter and reporter.cancelled:
            return Submitted()
        return _Round(request, by_user=not reporter).submit()


def conclude(arguments: tuple[Request, Submission]) -> None:
    """What the report job does."""
    from mwpbench.report.write import write_report

    request, reporter = arguments
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Submitit would ignore it
    os.environ.update(request.environment)
    try:
        _submit_patiently(request, reporter)
    finally:
        write_report(request.out, out=request.out / "report")


def _submit_patiently(request: Request, reporter: Submission) -> None:
    """Waiting is best done in the queue, but a controller that is down cannot requeue a job."""
    for _ in range(_TRIES_IN_ONE_JOB):
        try:
            print(submit(request, reporter))
            return
        except scheduler.SchedulerError as error:
            print(error)
        if int(os.environ.get("SLURM_RESTART_COUNT", 0)) >= _MOST_RESTARTS:
            return
        with suppress(scheduler.SchedulerError):
            scheduler.requeue_this_job()
        time.sleep(_SECONDS_BETWEEN_TRIES)


class _Round:
    def __init__(self, request: Request, *, by_user: bool) -> None:
        self._request, self._by_user = request, by_user
        self._out, self._profile = request.out, request.profile
        self._jobs = Jobs(self._out, {spec.id for spec in request.specs})
        self._unfinished = [spec for spec in request.specs if not is_done(self._out, spec.id)]
        self._live: dict[str, list[RunSpec]] = {}  # by job id
        self._waiting: list[RunSpec] = []
        for spec in self._unfinished:
            folder, task = RunFolder.of(self._out, spec.id), self._jobs.latest(spec.id)
            if task and task.live and not folder.failure.exists():
                self._live.setdefault(str(task.submission.job), []).append(spec)
            elif by_user or self._deserves_a_try(folder):
                self._waiting.append(spec)

    def submit(self) -> Submitted:
        for submission in self._jobs.in_queue():
            if not submission.job:  # its submitter died, or sbatch failed and yet queued it
                submission.cancel()
        if not (self._live or self._waiting):
            return Submitted()
        reporter = self._reporter()
        done = Submitted(deferred=len(self._waiting), report_job=reporter.job)
        try:
            for array, job in self._arrays() if self._waiting else ():
                done.arrays.append(job)
                done.runs += sum(map(len, array))
        except BaseException:
            with suppress(MwpbenchError):
                reporter.cancel()
            raise
        done.deferred -= done.runs
        if not (self._live or done.arrays):
            reporter.cancel()
            raise scheduler.QueueFull(
                "you have as many jobs in SLURM's queue as it allows; try later"
            )
        after = after_any([*self._live, *done.arrays])
        with suppress(scheduler.SchedulerError):  # it then starts early, and submits a successor
            scheduler.start_after(str(reporter.job), after)
        return done

    def _own_tasks(self, run_id: str) -> list[Task]:
        return [t for t in self._jobs.of(run_id) if t.submission.request == self._request.id]

    def _stops(self, run_id: str) -> int:
        return sum(task.journal.events.count("stop") for task in self._own_tasks(run_id))

    def _deserves_a_try(self, folder: RunFolder) -> bool:
        """A run that has used up its tries is marked as failed."""
        tasks, profile = self._own_tasks(folder.path.name), self._profile
        if folder.failure.exists() or (tasks and tasks[-1].called_off):
            return False
        if (stops := self._stops(folder.path.name)) > profile.max_requeues:
            cause = (
                f"it was stopped {stops} times, which is past max_requeues; its checkpoint is kept"
            )
        elif (tries := sum(not task.stopped for task in tasks)) >= profile.max_tries:
            cause = f"{tasks[-1].death() or 'its job was lost'}; tries: {tries}"
        else:
            return True
        with folder.log.open("a", encoding="utf-8") as log:
            log.write(f"Its last job's own log: {tasks[-1].log}\n")
        folder.write_failure(cause)
        return False

    def _reporter(self) -> Submission:
        """One that is pending will do if no run waits. Otherwise a new one takes its place."""
        wanted = {spec.id for spec in self._unfinished}
        for task in self._jobs.tasks:
            old = task.submission
            if old.kind == REPORT and old.job and task.live and task.state == "PENDING":
                own = {run for run in old.tasks[0] if not is_done(self._out, run)}
                if own == wanted and not self._waiting:
                    return old
                if own <= wanted:
                    old.cancel()
        ids = [[spec.id for spec in self._unfinished]]
        try:
            return self._submit_reporter(ids, self._profile.for_report())
        except Refused:
            if self._profile.report:
                raise
            return self._submit_reporter(ids, self._profile.for_runs(1))  # some sites demand a GPU

    def _submit_reporter(self, ids: list[list[str]], options: dict[str, Any]) -> Submission:
        flags = {**options.get("additional_parameters", {}), "begin": _REPORT_DELAY}
        submission = self._record(REPORT, ids)
        return sbatch(
            submission,
            self._profile.interpreter,
            options | {"additional_parameters": flags},
            conclude,
            [(self._request, submission)],
        )

    def _arrays(self) -> Iterator[tuple[Array, str]]:
        """As many as the queue has room for, each with its job id."""
        profile = self._profile
        for spec in self._waiting if self._by_user else []:
            RunFolder.of(self._out, spec.id).plan(spec)
        layout = Layout(self._out, profile, profile.max_array_size or scheduler.largest_array())
        for job, specs in self._live.items():
            layout.under_way(specs, job)
        room = len(self._waiting)
        if profile.max_submit:
            room = profile.max_submit - scheduler.jobs_in_queue()
        for array in layout.arrays(self._waiting):
            while array := array[: max(0, room)]:
                try:
                    job = self._submit_array(array, layout)
                except scheduler.QueueFull:
                    room = int(len(array) * _SHRINKING)
                    continue
                layout.place(array, job)
                room -= len(array)
                yield array, job
                break

    def _submit_array(self, array: Array, layout: Layout) -> str:
        submission = self._record(RUNS, [[spec.id for spec in specs] for specs in array])
        bare = replace(submission, tasks=[])  # no job needs the ids of all the others
        assignments = [
            Assignment(
                specs,
                self._out,
                Task(bare, index),
                self._profile,
                self._request.environment,
                stops=max(self._stops(spec.id) for spec in specs),
            )
            for index, specs in enumerate(array)
        ]
        options = layout.options(array)
        return str(sbatch(submission, self._profile.interpreter, options, work, assignments).job)

    def _record(self, kind: str, tasks: list[list[str]]) -> Submission:
        prefix = self._profile.options["job_name"]
        return Submission.new(self._out, prefix, kind, self._request.id, tasks)
