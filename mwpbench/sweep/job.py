"""What a Submitit job does."""

import logging
import os
import sys
from pathlib import Path

from mwpbench.runs.execute import execute
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def run_job(spec: RunSpec, out: Path, gpu: str | None) -> None:
    """A job that was given a GPU fails rather than fall back to the CPU."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(spec.settings["threads"])))
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu or ""
    with RunFolder.of(out, spec.id).log.open("a") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("mwpbench").setLevel(logging.INFO)
    execute(spec, out, device=None if gpu is None else "cuda")
