"""This machine's cores and GPUs, found without importing torch, and sharing them among tasks."""

import math
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from mwpbench.tasks.task import Task

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Claim:
    cores: int
    gpu: str | None


@dataclass
class Capacity:
    """The cores and GPUs that are free. A GPU takes one task at a time."""

    cores: int
    gpus: list[str]

    def __post_init__(self) -> None:
        self._all_cores, self._has_gpus = self.cores, bool(self.gpus)

    def claim(self, task: Task) -> Claim | None:
        """Take what the task needs, or return None if it has to wait."""
        cores = min(task.threads, self._all_cores)
        wants_gpu = self._has_gpus and task.device != "cpu"
        if cores > self.cores or (wants_gpu and not self.gpus):
            return None
        self.cores -= cores
        return Claim(cores, self.gpus.pop(0) if wants_gpu else None)

    def release(self, claim: Claim) -> None:
        self.cores += claim.cores
        if claim.gpu is not None:
            self.gpus.append(claim.gpu)


def usable_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def python_command(python: str = "") -> str:
    """The shell words that start Python in a job. With -P, no stray file shadows a module."""
    return f"{python or shlex.quote(sys.executable)} -P"


def torch_is_cpu_only() -> bool:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("torch").endswith("+cpu")
    return False


def usable_gpus() -> list[str]:
    """The GPUs that torch can use, as CUDA_VISIBLE_DEVICES names them."""
    return [] if torch_is_cpu_only() else visible_gpus()


def gpu_models() -> dict[str, str]:
    """The model of each GPU that `nvidia-smi` lists, by its number."""
    try:
        listing = subprocess.run(
            ["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    return dict(re.findall(r"^GPU (\d+): *(.*?)(?: \(UUID.*)?$", listing, re.MULTILINE))


def visible_gpus() -> list[str]:
    present = list(gpu_models())
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None or not present:
        return present
    names = (name.strip() for name in chosen.split(","))
    return [name for name in names if name in present or name.startswith(("GPU-", "MIG-"))]
