"""What a sweep has asked of SLURM, and what became of it.

Each call of sbatch has a folder, `<out>/slurm/<job name>/`, whose record is written first.
"""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mwpbench.cluster import scheduler
from mwpbench.files import json_line, write_text
from mwpbench.runs.format import FORMAT, SUBMISSION, read_checked

RUNS, REPORT = "runs", "report"
UNKNOWN = "UNKNOWN"
_RECORD = "submission.json"
_ENDED = {"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "DEADLINE"}
_ENDED |= {"OUT_OF_MEMORY", "BOOT_FAIL"}
_LOG_BYTES, _CAUSE_LETTERS = 2000, 300


def submissions_folder(out: Path) -> Path:
    return out / "slurm"


def sweep_lock(out: Path) -> Path:
    return submissions_folder(out) / ".lock"


@dataclass(frozen=True)
class Submission:
    """An array of jobs for runs, or the one job that follows them and writes the report.

    Attributes:
        request: Shared by all that one command submitted, itself or through its report jobs.
        tasks: The run ids of each job.
        job: SLURM's id, once all that the jobs need is in place.
    """

    path: Path
    kind: str
    request: str
    tasks: list[list[str]]
    job: str | None = None

    @classmethod
    def new(
        cls, out: Path, prefix: str, kind: str, request: str, tasks: list[list[str]]
    ) -> "Submission":
        """The caller holds the sweep's lock."""
        number = len(list(submissions_folder(out).glob(f"*/{_RECORD}")))
        name = f"{prefix}-{kind}-{number}-{uuid.uuid4().hex[:8]}"
        return cls(submissions_folder(out) / name, kind, request, tasks).saved()

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def cancelled(self) -> bool:
        return (self.path / "cancelled").exists()

    def saved(self) -> "Submission":
        about = {"kind": self.kind, "request": self.request, "job": self.job, "tasks": self.tasks}
        document = {"format": FORMAT, "folder": str(self.path.resolve()), **about}
        write_text(self.path / _RECORD, json_line(document), durable=True)
        return self

    def accepted(self, job: str) -> "Submission":
        return replace(self, job=job).saved()

    def cancel(self) -> None:
        """The mark stops a job that was just then starting, requeueing itself or submitting."""
        with suppress(OSError):  # a full disk must not keep jobs alive
            (self.path / "cancelled").touch()
        scheduler.cancel(self.name)


@dataclass(frozen=True)
class Journal:
    """Each start of one job, and each time that it stopped in good order."""

    path: Path

    def note(self, event: str) -> None:
        with suppress(OSError), self.path.open("a") as file:
            file.write(f"{event}\n")

    @property
    def events(self) -> list[str]:
        return self.path.read_text(errors="replace").split() if self.path.exists() else []


@dataclass(frozen=True)
class Task:
    """One job. Its `state` is None if SLURM has forgotten it."""

    submission: Submission
    index: int
    state: str | None = None

    @property
    def in_queue(self) -> bool:
        return self.state is not None and self.state not in _ENDED

    @property
    def live(self) -> bool:
        return self.in_queue and not self.submission.cancelled

    @property
    def journal(self) -> Journal:
        return Journal(self.submission.path / f"{self.index}.journal")

    @property
    def log(self) -> Path:
        index = f"_{self.index}" if len(self.submission.tasks) > 1 else ""
        return self.submission.path / f"{self.submission.job}{index}_0_log.out"

    @property
    def called_off(self) -> bool:
        return self.state == "CANCELLED" or self.submission.cancelled

    @property
    def stopped(self) -> bool:
        return self.journal.events[-1:] == ["stop"]

    def death(self) -> str | None:
        """For a job that has ended and left a run unfinished: why, unless it was told to stop."""
        if self.called_off or self.stopped or not (self.state or self.log.exists()):
            return None
        said = "it left no log: can the nodes write to this folder?"
        with suppress(OSError), self.log.open("rb") as file:
            file.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
            said = "; ".join(filter(None, lines[-2:]))[-_CAUSE_LETTERS:] or "its log is empty"
        return f"its job ended{f' as {self.state}' if self.state else ''} without a result ({said})"


class Jobs:
    """A sweep's jobs at one moment. Look at the runs' results afterwards, not before.

    Attributes:
        tasks: All of them, the oldest first.
        trouble: Why SLURM could not be asked, in which case all count as live.
    """

    def __init__(self, out: Path, unfinished: Collection[str], *, must_ask: bool = True) -> None:
        submissions = _read_submissions(out) if must_ask or shutil.which("squeue") else []
        self.trouble: str | None = None
        try:
            states = scheduler.queue_states([submission.name for submission in submissions])
        except scheduler.SchedulerError as error:
            if must_ask:
                raise
            self.trouble = str(error)
            states = {(s.name, at): UNKNOWN for s in submissions for at in range(len(s.tasks))}
        forgotten = {
            submission.job
            for submission in submissions
            for index, runs in enumerate(submission.tasks)
            if submission.job and submission.kind == RUNS and (submission.name, index) not in states
            if any(run in unfinished for run in runs)
        }
        past = scheduler.past_states(forgotten) if forgotten else {}
        states = {key: state for key, state in past.items() if state in _ENDED} | states
        self.tasks = [
            Task(submission, index, states.get((submission.name, index)))
            for submission in submissions
            for index in range(len(submission.tasks))
        ]
        self._by_run: dict[str, list[Task]] = defaultdict(list)
        self._reporters: dict[str, Task] = {}
        for task in self.tasks:
            submission = task.submission
            if submission.job and submission.kind == RUNS:
                for run in submission.tasks[task.index]:
                    self._by_run[run].append(task)
            elif submission.job and task.live:
                self._reporters |= dict.fromkeys(submission.tasks[0], task)

    def of(self, run_id: str) -> list[Task]:
        return self._by_run.get(run_id, [])

    def latest(self, run_id: str) -> Task | None:
        return next(reversed(self.of(run_id)), None)

    def will_submit(self, run_id: str) -> bool:
        """Whether a report job is still to come that would submit this run, were it not done."""
        reporter, task = self._reporters.get(run_id), self.latest(run_id)
        if not reporter or not task or not task.called_off:
            return bool(reporter)
        return task.submission.request != reporter.submission.request

    def is_busy_with(self, run_ids: set[str]) -> bool:
        live = (task for task in self.tasks if task.submission.job and task.live)
        return any(run_ids.intersection(task.submission.tasks[task.index]) for task in live)

    def in_queue(self) -> list[Submission]:
        return list({t.submission.name: t.submission for t in self.tasks if t.in_queue}.values())


def _read_submissions(out: Path) -> list[Submission]:
    """A copy of a sweep's folder has no claim on the original's jobs."""
    found = []
    for file in submissions_folder(out).glob(f"*-*-*/{_RECORD}"):
        record = read_checked(file, SUBMISSION)
        if not Path(record["folder"]).exists() or file.parent.samefile(record["folder"]):
            given = (record[key] for key in ("kind", "request", "tasks", "job"))
            found.append(Submission(file.parent, *given))
    return sorted(found, key=lambda submission: submission.name.split("-")[-2].zfill(9))
