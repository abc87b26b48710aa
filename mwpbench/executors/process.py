"""Doing one task in a process of its own."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mwpbench.garbage import rare_collections
from mwpbench.store.workspace import Stopped
from mwpbench.tasks.task import Task, execute

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def limit_threads(threads: int) -> None:
    """Set the variables that numerical libraries read when they are loaded."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")  # it would need a C compiler here


def run_logged(task: Task, out: Path, device: str | None, must_stop: Callable[[], bool]) -> None:
    """Execute a task, and send all that this process prints from now on to the task's log."""
    limit_threads(task.threads)
    folder = task.folder(out)
    folder.path.mkdir(parents=True, exist_ok=True)
    with folder.log.open("a") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("mwpbench").setLevel(logging.INFO)
    with rare_collections(), suppress(Stopped):
        execute(task, out, device=device, must_stop=must_stop)
