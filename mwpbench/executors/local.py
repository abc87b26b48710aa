"""The local executor: a pool over Submitit's, which by itself would start all jobs at once."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import submitit

from mwpbench.errors import naming_full_disk
from mwpbench.executors.machine import Capacity, Claim, python_command
from mwpbench.executors.process import run_logged
from mwpbench.executors.progress import SweepProgress
from mwpbench.executors.queues import queue
from mwpbench.locks import is_held
from mwpbench.store.folders import TaskFolder
from mwpbench.tasks.task import Task

_POLL_SECONDS = 0.1
_SECONDS_TO_STOP = 5
_NO_TIME_LIMIT = 365 * 24 * 60  # minutes; Submitit's own default is two
_DIED = "its process ended without a result: killed, crashed, out of memory or out of disk space"


@dataclass(frozen=True)
class _Worker:
    task: Task
    folder: TaskFolder
    claim: Claim
    job: submitit.Job[None]

    @property
    def has_ended(self) -> bool:
        # `done` watches only Submitit's controller, which a worker can outlive.
        return self.job.done() and not is_held(self.folder.lock)


def run_locally(
    tasks: list[Task], out: Path, capacity: Capacity, jobs: int, progress: SweepProgress
) -> None:
    """Run tasks, up to `jobs` at once, until all have ended or the sweep is stopped."""
    waiting = {task.id: task for task in tasks}
    workers: dict[str, _Worker] = {}
    with (
        naming_full_disk(out),
        queue(out, list(waiting)) as listing,
        tempfile.TemporaryDirectory(prefix="mwpbench-", ignore_cleanup_errors=True) as scratch,
    ):
        executor = submitit.LocalExecutor(scratch, python=python_command())
        executor.update_parameters(timeout_min=_NO_TIME_LIMIT, stderr_to_stdout=True)
        try:
            while (waiting or workers) and listing.exists():
                for worker in [worker for worker in workers.values() if worker.has_ended]:
                    capacity.release(workers.pop(worker.task.id).claim)
                    if not (worker.folder.done or worker.folder.failure.exists()):
                        worker.folder.write_failure(_DIED, worker.job.stdout() or "")
                    progress.finish(worker.task)
                while len(workers) < jobs and (task := _first_ready(waiting, workers)):
                    if task.inherit_failure(out):
                        progress.finish(waiting.pop(task.id))
                        continue
                    if not (claim := capacity.claim(task)):
                        break
                    folder = waiting.pop(task.id).folder(out)
                    with _output_to(folder.log), naming_full_disk(Path(scratch)):
                        job = executor.submit(_work, task, out.absolute(), claim.gpu, listing.name)
                        workers[task.id] = _Worker(task, folder, claim, job)
                progress.update([worker.task for worker in workers.values()])
                time.sleep(_POLL_SECONDS)
            _wait(list(workers.values()))  # after `cancel`, they save a checkpoint and end
        finally:
            for worker in workers.values():
                worker.job.cancel(check=False)
            _wait(list(workers.values()))


def _first_ready(waiting: dict[str, Task], workers: dict[str, _Worker]) -> Task | None:
    """The first waiting task whose dependencies have all ended."""
    for task in waiting.values():
        if not any(need.id in waiting or need.id in workers for need in task.needs):
            return task
    return None


def _work(task: Task, out: Path, gpu: str | None, launchers_list: str) -> None:
    """What a worker does. It outlives a killed launcher, so it watches for `cancel` itself.

    One that was given a GPU fails rather than fall back to the CPU.
    """
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu or ""
    stop = threading.Event()

    def watch() -> None:
        while listing.exists():
            time.sleep(_POLL_SECONDS)
        stop.set()
        time.sleep(_SECONDS_TO_STOP)
        os.kill(os.getpid(), signal.SIGKILL)  # a solver without checkpoints never hears `stop`

    with queue(out, [task.id]) as listing:
        if listing.with_name(launchers_list).exists():
            threading.Thread(target=watch, daemon=True).start()
            run_logged(task, out, None if gpu is None else "cuda", stop.is_set)


def _wait(workers: list[_Worker]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while not all(worker.has_ended for worker in workers) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Redirect our output, which Submitit's controller inherits and would print a traceback to."""
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with log.open("a") as file:
            for descriptor in saved:
                os.dup2(file.fileno(), descriptor)
        yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
