"""Whether SLURM is here, and a profile that fits the cluster."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.executors.machine import torch_is_cpu_only
from mwpbench.executors.slurm.options import minutes, plain_names
from mwpbench.executors.slurm.profile import Profile, load_profile
from mwpbench.executors.slurm.scheduler import SchedulerError, ask

LOCAL, FITTED = "local", "slurm"


@dataclass(frozen=True)
class _Partition:
    name: str
    is_default: bool
    minutes: int | None
    gpus: tuple[str, ...]  # their types, where "" is a GPU without one


def default_cluster() -> str:
    """Where sweeps run by default: on SLURM if it is here, but not from within one of its jobs."""
    if chosen := os.environ.get("MWPBENCH_CLUSTER"):
        return chosen
    return FITTED if "SLURM_JOB_ID" not in os.environ and has_slurm() else LOCAL


def has_slurm() -> bool:
    """Whether SLURM is set up here, even if it is down: work must not land on a login node."""
    if not (shutil.which("sbatch") and shutil.which("scontrol")):
        return False
    try:
        return "slurmctld" in ask("scontrol", "ping", check=False, seconds=20).lower()
    except SchedulerError:
        return True


def choose_profile(
    cluster: str | Path, changes: Mapping[str, Any], *, devices: set[str], must_ask: bool = True
) -> tuple[Profile, str]:
    """Load the named profile, or fit one to the cluster. The text says why that one was fitted."""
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
    """The partitions that are up and, if any are named, `wanted`; the default one first."""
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
