"""What a sweep has asked of SLURM, and what became of it.

Each call of sbatch has a folder, `<out>/slurm/<job name>/`, whose record is written first.
"""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from mwpbench.executors.slurm import scheduler
from mwpbench.executors.slurm.scheduler import State
from mwpbench.store.documents import Document, read_document, write_document

# The kinds of submission. `stages` is for those that go without the profile's GPU.
RUNS, STAGES, REPORT = "runs", "stages", "report"
# The events in a job's journal: it started, saved and stopped, or found a dependency unfinished.
START, STOP, TOO_EARLY = "start", "stop", "too-early"
RELEASED = "released"  # noted by whoever has released it from a hold
_UNKNOWN, _FORGOTTEN = State("UNKNOWN"), State("")
_RECORD = "submission.json"
_ENDED = {"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "DEADLINE"}
_ENDED |= {"OUT_OF_MEMORY", "BOOT_FAIL"}
_LOG_BYTES, _CAUSE_LETTERS = 2000, 300


def submissions_folder(out: Path) -> Path:
    return out / "slurm"


def sweep_lock(out: Path) -> Path:
    return submissions_folder(out) / ".lock"


class Submission(Document, frozen=True, kw_only=True):
    """`submission.json`: an array of jobs for tasks, or the report job that follows them."""

    folder: str  # its own, as an absolute path
    kind: str
    request: str  # shared by all that one command submitted, itself or through its report jobs
    job: str | None  # SLURM's id, once all that the jobs need is in place
    tasks: list[list[str]]  # the task ids of each job

    @classmethod
    def new(
        cls, out: Path, prefix: str, kind: str, request: str, tasks: list[list[str]]
    ) -> "Submission":
        """Record a submission before it is made. The caller holds the sweep's lock."""
        number = len(list(submissions_folder(out).glob(f"*/{_RECORD}")))
        path = (
            submissions_folder(out).absolute() / f"{prefix}-{kind}-{number}-{uuid.uuid4().hex[:8]}"
        )
        return cls(folder=str(path), kind=kind, request=request, job=None, tasks=tasks).saved()

    @property
    def path(self) -> Path:
        return Path(self.folder)

    @property
    def name(self) -> str:
        """The name of its jobs, which no others have."""
        return self.path.name

    @property
    def cancelled(self) -> bool:
        return (self.path / "cancelled").exists()

    def saved(self) -> "Submission":
        stored = replace(self, folder=str(self.path.resolve()))
        write_document(self.path / _RECORD, stored, durable=True)
        return self

    def accepted(self, job_id: str) -> "Submission":
        return replace(self, job=job_id).saved()

    def cancel(self) -> None:
        """Cancel its jobs. A mark stops one that is starting, requeueing or submitting."""
        with suppress(OSError):  # a full disk must not keep jobs alive
            (self.path / "cancelled").touch()
        scheduler.cancel(self.name)


@dataclass(frozen=True)
class Job:
    """One job of a submission."""

    submission: Submission
    index: int
    state: State = _FORGOTTEN

    @property
    def task_ids(self) -> list[str]:
        return self.submission.tasks[self.index]

    @property
    def in_queue(self) -> bool:
        return self.state != _FORGOTTEN and self.state.name not in _ENDED

    @property
    def live(self) -> bool:
        return self.in_queue and not self.submission.cancelled

    @property
    def id(self) -> str:
        """SLURM's id for it, with its index if it is part of an array."""
        index = f"_{self.index}" if len(self.submission.tasks) > 1 else ""
        return f"{self.submission.job}{index}"

    @property
    def log(self) -> Path:
        return self.submission.path / f"{self.id}_0_log.out"

    @property
    def cancelled(self) -> bool:
        """Whether `scancel` or `mwpbench cancel` has ended it."""
        return self.state.name == "CANCELLED" or self.submission.cancelled

    @property
    def _journal(self) -> Path:
        return self.submission.path / f"{self.index}.journal"

    @property
    def events(self) -> list[str]:
        return self._journal.read_text(errors="replace").split() if self._journal.exists() else []

    def note(self, event: str) -> None:
        with suppress(OSError), self._journal.open("a") as file:
            file.write(f"{event}\n")

    @property
    def ended_in_order(self) -> bool:
        """Whether it chose to leave its tasks unfinished, which does not count as a try."""
        return self.events[-1:] in ([STOP], [TOO_EARLY])

    def cause_of_death(self) -> str | None:
        """Why a job that has ended left a task unfinished; None if it was meant to."""
        state = self.state.name
        if self.cancelled or self.ended_in_order or not (state or self.log.exists()):
            return None
        said = "it left no log: can the nodes write to this folder?"
        with suppress(OSError), self.log.open("rb") as file:
            file.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
            said = "; ".join(filter(None, lines[-2:]))[-_CAUSE_LETTERS:] or "its log is empty"
        return f"its job ended{f' as {state}' if state else ''} without a result ({said})"


class Jobs:
    """A sweep's jobs at one moment. Look at the tasks' results afterwards, not before.

    Attributes:
        all: The oldest first.
        trouble: Why SLURM could not be asked, in which case all jobs count as live.
    """

    def __init__(self, out: Path, unfinished: Collection[str], *, must_ask: bool = True) -> None:
        """Ask SLURM. Accounting is consulted only about the jobs of `unfinished` tasks."""
        submissions = _read_submissions(out) if must_ask or shutil.which("squeue") else []
        self.trouble: str | None = None
        try:
            states = scheduler.queue_states([submission.name for submission in submissions])
        except scheduler.SchedulerError as error:
            if must_ask:
                raise
            self.trouble = str(error)
            states = {(s.name, at): _UNKNOWN for s in submissions for at in range(len(s.tasks))}
        forgotten = {
            submission.job
            for submission in submissions
            if submission.job and submission.kind != REPORT
            for index, ids in enumerate(submission.tasks)
            if (submission.name, index) not in states and any(task in unfinished for task in ids)
        }
        past = scheduler.past_states(forgotten) if forgotten else {}
        states = {key: state for key, state in past.items() if state.name in _ENDED} | states
        self.all = [
            Job(submission, index, states.get((submission.name, index), _FORGOTTEN))
            for submission in submissions
            for index in range(len(submission.tasks))
        ]
        self._by_task: dict[str, list[Job]] = defaultdict(list)
        self._report_jobs: dict[str, Job] = {}
        for job in (job for job in self.all if job.submission.job):
            if job.submission.kind != REPORT:
                for task_id in job.task_ids:
                    self._by_task[task_id].append(job)
            elif job.live:
                self._report_jobs |= dict.fromkeys(job.task_ids, job)

    def of(self, task_id: str) -> list[Job]:
        return self._by_task.get(task_id, [])

    def latest(self, task_id: str) -> Job | None:
        return next(reversed(self.of(task_id)), None)

    def will_submit(self, task_id: str) -> bool:
        """Whether a report job is still to come that would submit this task, were it not done."""
        report_job, job = self._report_jobs.get(task_id), self.latest(task_id)
        if not report_job or not job or not job.cancelled:
            return bool(report_job)
        return job.submission.request != report_job.submission.request

    def live_for(self, task_ids: Collection[str]) -> list[Job]:
        """The live jobs that have any of these tasks, report jobs included."""
        live = (job for job in self.all if job.submission.job and job.live)
        return [job for job in live if any(task in task_ids for task in job.task_ids)]

    def in_queue(self) -> list[Submission]:
        return list({j.submission.name: j.submission for j in self.all if j.in_queue}.values())


def _read_submissions(out: Path) -> list[Submission]:
    """Read a sweep's submissions, oldest first. A copied folder has no claim on the original's."""
    found = []
    for file in submissions_folder(out).glob(f"*-*-*/{_RECORD}"):
        stored = read_document(file, Submission)
        if not stored.path.exists() or file.parent.samefile(stored.path):
            found.append(replace(stored, folder=str(file.parent)))
    return sorted(found, key=lambda submission: submission.name.split("-")[-2].zfill(9))
