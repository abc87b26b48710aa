"""A pool over Submitit's local executor, which by itself would start all jobs at once."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import submitit

from mwpbench.locks import is_held
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.job import run_job
from mwpbench.sweep.machine import Capacity, Claim, python_command
from mwpbench.sweep.progress import SweepProgress
from mwpbench.sweep.queues import queue

_POLL_SECONDS = 0.1
_SECONDS_TO_STOP = 5
_NO_TIME_LIMIT = 365 * 24 * 60  # minutes; Submitit's own default is two


@dataclass(frozen=True)
class _Active:
    spec: RunSpec
    folder: RunFolder
    claim: Claim
    job: submitit.Job[None]


def run_locally(
    specs: list[RunSpec], out: Path, capacity: Capacity, jobs: int, progress: SweepProgress
) -> None:
    """Return when each run is done or has failed. If interrupted or cancelled, stop the jobs."""
    waiting = list(specs)
    active: list[_Active] = []
    with (
        queue(out, [spec.id for spec in specs]) as is_wanted,
        tempfile.TemporaryDirectory(prefix="mwpbench-", ignore_cleanup_errors=True) as scratch,
    ):
        executor = submitit.LocalExecutor(scratch, python=python_command())
        executor.update_parameters(timeout_min=_NO_TIME_LIMIT, stderr_to_stdout=True)
        try:
            while (waiting or active) and is_wanted():
                while len(active) < jobs and (at := _first_ready(waiting, active, out)) is not None:
                    if not (claim := capacity.claim(waiting[at])):
                        break
                    spec = waiting.pop(at)
                    folder = RunFolder.of(out, spec.id)
                    with _output_to(folder.log):
                        job = executor.submit(run_job, spec, out.absolute(), claim.gpu)
                        active.append(_Active(spec, folder, claim, job))
                time.sleep(_POLL_SECONDS)
                for run in [run for run in active if _has_ended(run)]:
                    active.remove(run)
                    capacity.release(run.claim)
                    _explain_silent_death(run)
                    progress.finish(run.spec, run.folder)
                progress.update([(run.spec, run.folder) for run in active])
        finally:
            _stop(active)


def _first_ready(waiting: list[RunSpec], active: list[_Active], out: Path) -> int | None:
    """A run that needs a stage which another is at would only sit on its core."""
    busy = {stage for run in active for stage in run.spec.unfinished_stages(out)}
    return next((at for at, s in enumerate(waiting) if busy.isdisjoint(s.stages.values())), None)


def _has_ended(run: _Active) -> bool:
    # `done` watches only Submitit's controller, which a worker can outlive.
    return run.job.done() and not is_held(run.folder.lock)


def _explain_silent_death(run: _Active) -> None:
    if run.folder.done or run.folder.failure.exists():
        return
    with run.folder.log.open("a", encoding="utf-8") as log:
        log.write(run.job.stdout() or "")  # all that it said before it took over its log
    run.folder.write_failure("its process ended without a result: killed, crashed or out of memory")


def _stop(active: list[_Active]) -> None:
    for run in active:
        run.job.cancel(check=False)
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while not all(map(_has_ended, active)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Submitit's controller inherits our output, and would print a traceback there on Ctrl-C."""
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
