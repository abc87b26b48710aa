"""What a sweep's tasks are doing now: how far the running ones are, and why jobs are pending."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mwpbench.executors.slurm.limits import explain_stuck
from mwpbench.executors.slurm.scheduler import State
from mwpbench.executors.slurm.submissions import Jobs
from mwpbench.locks import is_held
from mwpbench.store.folders import RunFolder, StageFolder, TaskFolder


@dataclass(frozen=True, kw_only=True)
class RunningTask:
    """A run or a stage that is at work. A figure is None until its solver has logged one."""

    id: str
    epoch: int | None  # the last that has ended
    validation_accuracy: float | None  # the latest; only a run with validation data has one
    seconds_left: float | None


@dataclass(frozen=True, kw_only=True)
class PendingJobs:
    """The SLURM jobs of one kind that are pending for one reason."""

    kind: str  # `runs`, `stages` or `report`
    reason: str  # SLURM's
    jobs: int
    advice: str | None  # what to change, if they would never start


@dataclass(frozen=True, kw_only=True)
class Activity:
    running: tuple[RunningTask, ...]
    pending: tuple[PendingJobs, ...]


def sweep_activity(out: str | Path) -> Activity:
    """Say how far each running task of the sweep `out` has come, and why its jobs are pending."""
    out = Path(out)
    live = [job for job in Jobs(out, (), must_ask=False).all if job.live]
    on_nodes = {task for job in live if job.state.name == "RUNNING" for task in job.task_ids}
    folders = (
        kind(path)
        for kind in (StageFolder, RunFolder)
        for path in out.glob(f"{kind.parent_name}/*/")
    )
    running = [
        _running(folder)
        for folder in folders
        # A lock may not be seen from another node.
        if is_held(folder.lock) or (folder.path.name in on_nodes and _is_under_way(folder))
    ]
    reasons = Counter((job.submission.kind, job.state) for job in live)
    pending = [
        PendingJobs(
            kind=kind,
            reason=state.reason,
            jobs=count,
            advice=_advice(state),
        )
        for (kind, state), count in reasons.items()
        if state.name == "PENDING"
    ]
    return Activity(
        running=tuple(sorted(running, key=lambda task: task.id)), pending=tuple(pending)
    )


def _is_under_way(folder: TaskFolder) -> bool:
    return folder.history.exists() and not (folder.done or folder.failure.exists())


def _running(folder: TaskFolder) -> RunningTask:
    lines = folder.read_history()
    # A line with a `model` is about a teacher or a search, which a run may have done first.
    phase = [line for line in lines if line.get("model") == lines[-1].get("model")]
    left = _seconds_left(phase)
    if left is not None:
        left = round(max(0, left - (time.time() - folder.history.stat().st_mtime)))
    return RunningTask(
        id=folder.path.name,
        epoch=next((line["epoch"] for line in phase[::-1] if "epoch" in line), None),
        validation_accuracy=next((x["validation"] for x in phase[::-1] if "validation" in x), None),
        seconds_left=left,
    )


def _seconds_left(lines: list[dict[str, Any]]) -> float | None:
    """The time to go after the last line of history, at the pace since the first."""
    if not lines or not isinstance(progress := lines[-1].get("progress"), int | float):
        return None
    first = lines[0] if len(lines) > 1 else {}
    gained = progress - (first.get("progress") or 0)
    spent = lines[-1]["seconds"] - first.get("seconds", 0)
    return spent * (1 - progress) / gained if gained > 0 else None


def _advice(state: State) -> str | None:
    """What to do about pending jobs that no waiting would start."""
    if state.held_after_a_fault:
        return "A node could not launch them. Repeat the sweep's command to release them."
    return explain_stuck(state.reason) if state.stuck else None
