"""Sweeps on SLURM: the functions behind `sweep --cluster`."""

import os
import shlex
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from mwpbench.cluster import scheduler
from mwpbench.cluster.arrays import Layout
from mwpbench.cluster.profile import Profile
from mwpbench.cluster.sbatch import batch_script
from mwpbench.cluster.site import choose_profile
from mwpbench.cluster.submissions import Jobs, submissions_folder
from mwpbench.cluster.submit import Request, Submitted, submit
from mwpbench.config.search import plugin_folders
from mwpbench.data.sources import cache_folder
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.machine import torch_is_cpu_only
from mwpbench.sweep.plan import plan
from mwpbench.sweep.preparing import check_jobs, missing_runs, new_console, prepare_data
from mwpbench.sweep.status import STATES, Status, is_done, status_of

if TYPE_CHECKING:
    from mwpbench.report.write import Report

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0  # seconds between looks at the queue


@dataclass(frozen=True, kw_only=True)
class SubmitResult:
    """`status` counts this sweep's runs, `submitted` of them by this call, as the arrays `jobs`.

    `report` is None while jobs are still to come.
    """

    status: Status
    submitted: int
    jobs: tuple[str, ...]
    report: "Report | None"


def submit_sweep(
    grid: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    cluster: str | Path = "slurm",
    options: Mapping[str, Any] | None = None,
    out: str | Path = "results",
    records: str | Path | None = None,
    jobs: int | None = None,
    wait: bool = False,
    quiet: bool = False,
) -> SubmitResult:
    """As `run_sweep`, but on SLURM: submit what is neither done nor in the queue, and return.

    Args:
        cluster: A profile's name or file, or `slurm` for one that fits what the cluster has.
        options: Changes to that profile.
        wait: Return only when the jobs have ended.
    """
    out, specs, console = Path(out), plan(grid, overrides or {}), new_console(quiet)
    profile, choice = _profile(cluster, options or {}, specs, jobs, must_ask=True)
    missing, done = missing_runs(specs, out, records, console), Submitted()
    if missing:
        console.print(f"Submitting to SLURM {choice}.")
        prepare_data(missing, console)
        done = submit(Request(uuid.uuid4().hex, missing, out.absolute(), profile, _environment()))
        console.print(_news(done, out))
    ids = [spec.id for spec in specs]
    status = _follow(out, ids, console) if wait else status_of(out, ids)
    report = None
    if wait or not done.report_job:
        from mwpbench.report.write import write_report

        report = write_report(out, out=out / "report")
    return SubmitResult(status=status, submitted=done.runs, jobs=tuple(done.arrays), report=report)


def preview(
    specs: list[RunSpec], cluster: str, options: Mapping[str, Any], out: Path, jobs: int | None
) -> str:
    """The arrays that the runs which are not done would make, and the first one's batch script."""
    profile, choice = _profile(cluster, options, specs, jobs, must_ask=False)
    try:
        size = profile.max_array_size or scheduler.largest_array()
    except scheduler.SchedulerError:
        size = scheduler.DEFAULT_ARRAY_SIZE
    layout, lines, script = Layout(out, profile, size), [f"On SLURM {choice}:"], ""
    arrays = layout.arrays(spec for spec in specs if not is_done(out, spec.id))
    for number, array in enumerate(arrays, start=1):
        own = layout.options(array)
        folder = submissions_folder(out) / f"{own['job_name']}-runs-N-ID"
        script = script or batch_script(folder, profile.interpreter, own, len(array))
        at_once = min(len(array), own["array_parallelism"])
        lines.append(
            f"  array {number}: {sum(map(len, array)):,} runs in {len(array):,} jobs, {at_once} at "
            f"once{', ' + own['dependency'] if 'dependency' in own else ''}"
        )
        layout.place(array, str(number))
    lines.append("  and a job that submits what found no room in the queue, and writes the report.")
    return "\n".join([*lines, "", script]) if arrays else "Nothing is left to submit."


def _profile(
    cluster: str | Path,
    options: Mapping[str, Any],
    specs: list[RunSpec],
    jobs: int | None,
    *,
    must_ask: bool,
) -> tuple[Profile, str]:
    """With words for it."""
    check_jobs(jobs)
    devices = {spec.settings["device"] for spec in specs}
    profile, reason = choose_profile(cluster, options, devices=devices, must_ask=must_ask)
    words = f"with the profile {profile.name}" + (f", as {reason}" if reason else "")
    if profile.gpu and devices != {"cpu"} and torch_is_cpu_only() and not profile.python:
        words += " (warning: the installed torch cannot use a GPU; see `mwpbench doctor`)"
    return profile.at_most(jobs) if jobs else profile, words


def _environment() -> dict[str, str]:
    """So that a job finds the prepared data and the plug-ins, whatever SLURM passes on."""
    return {
        "MWPBENCH_CACHE": str(cache_folder()),
        "MWPBENCH_PLUGINS": os.pathsep.join(map(str, plugin_folders())),
        "HF_HUB_OFFLINE": "1",
    }


def _news(done: Submitted, out: Path) -> str:
    arrays = f"Submitted {done.runs:,} runs, as job {', '.join(done.arrays)}."
    lines = [arrays if done.runs else "No run was submitted now; the sweep is in the queue."]
    if done.deferred:
        lines.append(f"{done.deferred:,} more are submitted as the queue has room.")
    if done.report_job:
        folder = shlex.quote(str(out))
        lines.append(f"Job {done.report_job} follows them, and writes {out / 'report'}.")
        lines.append(
            f"You may log out. See `mwpbench status {folder}` and `mwpbench cancel {folder}`."
        )
    return "\n".join(lines)


def _follow(out: Path, ids: list[str], console: Console) -> Status:
    """Until the last report job has ended. A controller that does not answer is waited for."""
    pause, said, wanted = _FIRST_PAUSE, "", set(ids)
    while True:
        jobs = Jobs(out, wanted, must_ask=False)
        status = status_of(out, ids, jobs)
        counts = ", ".join(f"{n} {state}" for state in STATES if (n := getattr(status, state)))
        if (news := status.warning or counts) != said:
            console.print(f"{time.strftime('%H:%M:%S')}  {(said := news)}")
        if not jobs.is_busy_with(wanted):
            return status
        time.sleep(pause)
        pause = min(1.03 * pause, _LONGEST_PAUSE)
