"""Whether SLURM is here, and a profile that fits the cluster."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mwpbench.cluster.options import minutes, plain_names
from mwpbench.cluster.profile import Profile, load_profile
from mwpbench.cluster.scheduler import SchedulerError, ask
from mwpbench.errors import MwpbenchError
from mwpbench.sweep.machine import torch_is_cpu_only

LOCAL, FITTED = "local", "slurm"


@dataclass(frozen=True)
class _Partition:
    name: str
    is_default: bool
    minutes: int | None
    gpus: tuple[str, ...]  # their types, where "" is a GPU without one


def default_cluster() -> str:
    """Within a job, the machine at hand is what the user has asked SLURM for."""
    if chosen := os.environ.get("MWPBENCH_CLUSTER"):
        return chosen
    return FITTED if "SLURM_JOB_ID" not in os.environ and has_slurm() else LOCAL


def has_slurm() -> bool:
    """Installed and configured. A controller that is down must not put work on the login node."""
    if not (shutil.which("sbatch") and shutil.which("scontrol")):
        return False
    try:
        return "slurmctld" in ask("scontrol", "ping", check=False, seconds=20).lower()
    except SchedulerError:
        return True


def choose_profile(
    cluster: str | Path, changes: Mapping[str, Any], *, devices: set[str], must_ask: bool = True
) -> tuple[Profile, str]:
    """With the reason for it, if it was chosen rather than named."""
    if cluster != FITTED:
        return load_profile(cluster, changes), ""
    given = plain_names(changes)
    try:
        partitions = _partitions(given.get("partition"))
    except SchedulerError:
        if must_ask:
            raise
        return load_profile("v100", changes), "SLURM could not be asked what it has"
    with_gpus = [partition for partition in partitions if partition.gpus]
    fitted: dict[str, Any] = {}
    if devices == {"cpu"}:
        name, reason = "cpu", "device=cpu"
    elif not with_gpus:
        name, reason = "cpu", "no GPUs are on offer"
    elif torch_is_cpu_only() and "cuda" not in devices and "python" not in given:
        name, reason = "cpu", "the installed torch is a CPU build"
    else:
        v100s = [(p, kind) for p in with_gpus for kind in p.gpus if "v100" in kind.lower()]
        partition, kind = v100s[0] if v100s else (with_gpus[0], "")
        name, reason = "v100", f"the partition {partition.name} has {kind or 'other'} GPUs"
        partitions = [partition]
        fitted = {"partition": partition.name, "gres": f"gpu:{kind}:1" if kind else "gpu:1"}
    if partitions and not partitions[0].is_default:
        fitted.setdefault("partition", partitions[0].name)
    limit = partitions[0].minutes if partitions else None
    if limit and limit < load_profile(name).options["time"]:
        fitted |= {"time": limit, "signal_delay_s": None}
    return load_profile(name, fitted, changes), reason


def _partitions(wanted: Any) -> list[_Partition]:
    """Those that are up, the default one first."""
    found = []
    for line in ask("sinfo", "-h", "-o", "%P|%a|%l|%G").splitlines():
        name, state, limit, resources = (*line.strip().split("|"), "", "", "")[:4]
        if state == "up" and (not wanted or name.rstrip("*") in str(wanted).split(",")):
            longest = None
            with suppress(MwpbenchError):  # "infinite"
                longest = minutes(limit)
            gpus = re.findall(r"(?:^|,)gpu:(?:([^:,()]+):)?\d", resources)
            found.append(_Partition(name.rstrip("*"), name.endswith("*"), longest, tuple(gpus)))
    return sorted(found, key=lambda partition: not partition.is_default)
