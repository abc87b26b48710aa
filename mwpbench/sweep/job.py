"""One run, in a process of its own."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path

from mwpbench.runs.execute import execute
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_OBJECTS_A_COLLECTION = 20_000  # at the default, collecting takes a good part of importing torch


def run_job(spec: RunSpec, out: Path, gpu: str | None) -> None:
    """A local job. One that was given a GPU fails rather than fall back to the CPU."""
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu or ""
    run_logged(spec, out, None if gpu is None else "cuda", lambda: False)
    gc.freeze()  # or Python would sift through all of torch's objects before it exits


def run_logged(spec: RunSpec, out: Path, device: str | None, must_stop: Callable[[], bool]) -> None:
    """From here on, all that the process prints goes to the run's log."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(spec.settings["threads"])))
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    folder = RunFolder.of(out, spec.id)
    folder.path.mkdir(parents=True, exist_ok=True)
    with folder.log.open("a") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("mwpbench").setLevel(logging.INFO)
    execute(spec, out, device=device, must_stop=must_stop)
