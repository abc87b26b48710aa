"""Planning and running sweeps and single runs: the functions behind `sweep` and `run`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from mwpbench.errors import MwpbenchError
from mwpbench.runs.execute import execute
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.machine import Capacity, usable_cores, usable_gpus
from mwpbench.sweep.plan import plan
from mwpbench.sweep.preparing import check_jobs, missing_runs, new_console, prepare_data
from mwpbench.sweep.progress import SweepProgress, size_warning
from mwpbench.sweep.status import Status, status_of

if TYPE_CHECKING:
    from mwpbench.report.write import Report

_PLANNED = ("id", "dataset", "preset", "backbone", "method", "variant", "fold", "seed")


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """`status` counts this sweep's runs, `ran` of them started by this call.

    `report` covers everything in the folder.
    """

    status: Status
    ran: int
    report: "Report"


def plan_sweep(
    grid: str | Path | None = None, overrides: Mapping[str, Any] | None = None
) -> list[dict[str, Any]]:
    """The runs of a sweep, without downloading or starting anything."""
    return listed(plan(grid, overrides or {}))


def listed(specs: list[RunSpec]) -> list[dict[str, Any]]:
    described = (spec.describe() for spec in specs)
    return [{key: run[key] for key in _PLANNED} for run in described]


def run_sweep(
    grid: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | Path = "results",
    records: str | Path | None = None,
    jobs: int | None = None,
    quiet: bool = False,
) -> SweepResult:
    """Run what is not yet done in `out`, and write the report there.

    A failed run stops no other and raises nothing: see `status.failures`.

    Args:
        grid: A grid's name or file.
        overrides: Dotted keys, each with a value or with a list of values to sweep over.
        records: A report or another sweep. The runs that it has finished count as done.
        jobs: At most this many runs at once. By default, as many as the cores and GPUs allow.
        quiet: Print no progress.
    """
    from mwpbench.report.write import write_report

    check_jobs(jobs)
    out, specs, console = Path(out), plan(grid, overrides or {}), new_console(quiet)
    if missing := missing_runs(specs, out, records, console):
        _run_missing(missing, out, jobs, console)
    status = status_of(out, [spec.id for spec in specs])
    return SweepResult(
        status=status, ran=len(missing), report=write_report(out, out=out / "report")
    )


def run_one(
    overrides: Mapping[str, Any] | None = None, *, out: str | Path = "results"
) -> dict[str, Any]:
    """Do one run in this process, unless it is done, and return its `result.json`."""
    return execute_one(plan_one(overrides or {}), Path(out)).read_result()


def plan_one(overrides: Mapping[str, Any]) -> RunSpec:
    specs = plan(None, {"fold": 0, **overrides})
    if len(specs) > 1:
        raise MwpbenchError(f"these settings make {len(specs)} runs, and several runs are a sweep")
    return specs[0]


def execute_one(spec: RunSpec, out: Path) -> RunFolder:
    if not RunFolder.of(out, spec.id).done:
        for note in spec.corpus.dataset.notes:
            logging.getLogger(__name__).info(note)
        prepare_data([spec], new_console(quiet=True))
    folder = execute(spec, out)
    if not folder.done:
        raise MwpbenchError(f"{spec.id} failed: {folder.read_failure()}\nLog: {folder.log}")
    return folder


def _run_missing(specs: list[RunSpec], out: Path, jobs: int | None, console: Console) -> None:
    from mwpbench.sweep.local import run_locally

    devices = {spec.settings["device"] for spec in specs}
    capacity = Capacity(usable_cores(), [] if devices == {"cpu"} else usable_gpus())
    if "cuda" in devices and not capacity.gpus:
        raise MwpbenchError("device=cuda: this machine has no GPU that the installed torch can use")
    jobs = min(jobs or len(specs), len(specs))
    if warning := size_warning(specs, capacity, jobs):
        console.print(warning)
    prepare_data(specs, console)
    for spec in specs:
        RunFolder.of(out, spec.id).plan(spec)
    console.print(f"Running on this machine (cores: {capacity.cores}, GPUs: {len(capacity.gpus)}).")
    with SweepProgress(specs, console) as progress:
        run_locally(specs, out, capacity, jobs, progress)
