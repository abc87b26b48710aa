"""One call of sbatch, through Submitit."""

import io
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from mwpbench.data.sources import cache_folder
from mwpbench.errors import MwpbenchError
from mwpbench.executors.slurm.scheduler import QueueFull, SchedulerError
from mwpbench.executors.slurm.submissions import Submission
from mwpbench.files import digest

# Submitit and SLURM read % and \ in a path as patterns, and sbatch has its own idea of quotes.
_TROUBLESOME = re.compile(r"""[%\\'"\x00-\x1f]""")
_LEAD_TO_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS")
_USERS_DEFAULTS = ("account", "partition", "qos", "reservation")


class Refused(MwpbenchError):
    """sbatch objects to what was asked."""


_FAILURES: dict[str, type[MwpbenchError]] = {
    "MaxSubmit|GrpSubmit": QueueFull,
    "Unable to contact|timed out|temporarily": SchedulerError,
    "": Refused,
}


class _Executor(submitit.SlurmExecutor):
    @classmethod
    def affinity(cls) -> int:
        return 1  # a script can be shown where there is no SLURM

    def script(self, jobs: int) -> str:
        self.parameters["map_count"] = jobs if jobs > 1 else None
        return self._make_submission_file_text(self._submitit_command_str, "")


def sbatch(
    submission: Submission,
    python: str,
    options: Mapping[str, Any],
    function: Callable[[Any], None],
    arguments: Sequence[Any],
) -> Submission:
    """Submit an array with a job for each argument, and return the submission with its job id."""
    executor = _executor(_linked(submission.path), python, options)
    try:
        with _clean_environment(options), redirect_stderr(io.StringIO()):
            first, *_ = executor.map_array(function, arguments)
    except (FailedJobError, FailedSubmissionError) as error:
        for pickle in submission.path.glob("*.pkl"):
            pickle.unlink()
        script = next(submission.path.glob(".submission_file_*.sh")).rename(
            submission.path / "refused.sh"
        )
        raise _failure(f"sbatch failed:\n{error}\nThe script was {script}") from None
    return submission.accepted(first.job_id.partition("_")[0])


def submit_empty_job(name: str, options: Mapping[str, Any]) -> None:
    """Submit a job that asks for these resources and does nothing."""
    script = _executor(Path(name), "", {**options, "dependency": None}).script(1)
    flags = (shlex.split(line)[1] for line in script.splitlines() if line.startswith("#SBATCH"))
    with _clean_environment(options):
        command = ["sbatch", *flags, "--output=/dev/null", "--error=/dev/null", "--wrap=true"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise _failure(f"sbatch failed:\n{done.stderr.strip()}")


def _failure(message: str) -> MwpbenchError:
    return next(kind for words, kind in _FAILURES.items() if re.search(words, message))(message)


def batch_script(folder: Path, python: str, options: Mapping[str, Any], jobs: int) -> str:
    return _executor(_plain_path(folder), python, options).script(jobs)


def _executor(folder: Path, python: str, options: Mapping[str, Any]) -> _Executor:
    executor = _Executor(folder, python=python)
    # Submitit's own wckey is refused where those are enforced.
    defaults = {"wckey": None, "stderr_to_stdout": True}
    srun_args = list(options.get("srun_args", ()))
    if cores := options.get("cpus_per_task"):  # SLURM 22.05 and 23.02 do not hand this on to srun
        srun_args.insert(0, f"--cpus-per-task={cores}")
    # Unless told, srun starts as many copies of a job as its CPUs have room for.
    one_copy = {"ntasks_per_node": 1, "srun_args": [*srun_args, "--ntasks=1"]}
    executor.update_parameters(**{**defaults, **options, **one_copy, "job_name": folder.name})
    return executor


def _plain_path(folder: Path) -> Path:
    """A path to the folder that SLURM reads rightly: its own, or a link in the shared cache."""
    folder = folder.absolute()
    if not _TROUBLESOME.search(str(folder)):
        return folder
    link = cache_folder() / "links" / digest(str(folder.parent))
    if _TROUBLESOME.search(str(link)):
        raise MwpbenchError(
            f"SLURM cannot be given {folder.parent} or {link.parent}: name the sweep's folder or "
            "MWPBENCH_CACHE without quotes, % and \\"
        )
    return link / folder.name


def _linked(folder: Path) -> Path:
    plain = _plain_path(folder)
    if not plain.exists():
        plain.parent.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            plain.parent.symlink_to(folder.absolute().parent)
    return plain


@contextmanager
def _clean_environment(options: Mapping[str, Any]) -> Iterator[None]:
    """Hide the variables of a surrounding job, which would clash with the new jobs' requests."""
    given = {*options, *options.get("additional_parameters", {})}
    names = (
        *_LEAD_TO_THE_CLUSTER,
        *(f"SBATCH_{k.upper()}" for k in _USERS_DEFAULTS if k not in given),
    )
    kept = {name: os.environ[name] for name in names if name in os.environ}
    with submitit.helpers.clean_env(["CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"]):
        os.environ.update(kept)
        yield
