"""Whether this machine, or its cluster, can run a sweep: the function behind `mwpbench doctor`."""

import os
import platform
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from mwpbench._version import __version__
from mwpbench.data.parses import require_parser
from mwpbench.data.sources import cache_folder
from mwpbench.errors import MwpbenchError
from mwpbench.executors.machine import gpu_models, usable_cores
from mwpbench.executors.slurm import scheduler
from mwpbench.executors.slurm.site import FITTED, LOCAL, choose_profile, default_cluster

# Each is called with the GPUs that are here and with what jobs will ask for. It returns a line of
# description or raises MwpbenchError. This is how the harness has torch examined.
_ENTRY_POINTS = "mwpbench.doctor"
_OK, _NOTE, _PROBLEM = "ok", "note", "problem"


def check_machine(
    cluster: str | Path | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    train: bool = False,
    quiet: bool = False,
) -> list[dict[str, str]]:
    """Check that sweeps can run here.

    Each finding has a `subject`, a `detail`, and a `verdict`: `ok`, `note` or `problem`.

    Args:
        options: Changes to the cluster's profile.
        train: Also have one short job train every backbone with every method, and wait for it.
        quiet: Print nothing while waiting.
    """
    cluster, options = cluster or default_cluster(), options or {}
    findings = list(_findings(cluster, options))
    if train:
        from mwpbench.api.checkup import training_findings

        findings += training_findings(cluster, options, quiet)
    return [dict(zip(("verdict", "subject", "detail"), row, strict=True)) for row in findings]


def _findings(cluster: str | Path, options: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    gpus, wanted = list(gpu_models().values()), ""
    hardware = f"{usable_cores()} cores, {', '.join(gpus) or 'no GPU'}"
    yield _OK, "machine", f"mwpbench {__version__}, Python {platform.python_version()}, {hardware}"
    yield _cache()
    for language in "en", "zh":
        try:
            yield _OK, "parser", require_parser(language)
        except MwpbenchError as error:
            yield _NOTE, "parser", str(error)
    if cluster == LOCAL:
        yield _OK, "cluster", "local: sweeps run on this machine"
    else:
        # As for a GPU, so that a torch which cannot use the cluster's is found out.
        profile, _ = choose_profile(cluster, options, devices={"cuda"}, must_ask=False)
        verdict, detail = _slurm()
        wanted = "" if verdict == _PROBLEM and cluster == FITTED else profile.gpu
        yield verdict, "cluster", f"{detail}; jobs would ask for {wanted or 'no GPU'}"
    for entry in metadata.entry_points(group=_ENTRY_POINTS):
        try:
            yield _OK, entry.name, entry.load()(gpus, wanted)
        except (ImportError, MwpbenchError, OSError) as error:
            yield _PROBLEM, entry.name, str(error)


def _cache() -> tuple[str, str, str]:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return (
            _PROBLEM,
            "cache",
            f"{folder}: {error.strerror}; set MWPBENCH_CACHE to another folder",
        )
    source = os.environ.get("MWPBENCH_MIRROR") or "the internet"
    free = shutil.disk_usage(folder).free / 1e9
    return _OK, "cache", f"{folder}, with {free:,.0f} GB free; data comes from {source}"


def _slurm() -> tuple[str, str]:
    try:
        return _OK, f"SLURM answers, and takes arrays of {scheduler.largest_array():,}"
    except scheduler.SchedulerError as error:
        return _PROBLEM, str(error)
