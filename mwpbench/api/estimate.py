"""What a sweep would still cost: the function behind `sweep --dry-run`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabulate import tabulate

from mwpbench.api.submit import choose, overrun_warning, preview
from mwpbench.api.sweep import listed, planned_runs
from mwpbench.errors import MwpbenchError
from mwpbench.executors.machine import usable_gpus
from mwpbench.executors.slurm.site import LOCAL
from mwpbench.tasks.cost import Estimator, requests
from mwpbench.tasks.evaluations import Names
from mwpbench.tasks.task import Task, task_graph

_COLUMNS = ("Runs left", "Core-hours", "GPU-hours", "Disk (GB)")
_SECONDS_A_DAY = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class SweepEstimate:
    """A sweep's runs, and what is still needed to finish them."""

    # As from `plan_sweep`, with `done`, the `estimated_seconds` of the run with its stages, and for
    # a prompted model its `requests`.
    runs: list[dict[str, Any]] = field(repr=False)
    core_hours: float
    gpu_hours: float
    disk_gb: float
    days: float | None  # on the number of GPUs that was asked about
    text: str = field(repr=False)  # those three by dataset and method, with notes and warnings
    slurm: str | None = field(repr=False)  # on a cluster: the job arrays, and a batch script


def estimate_sweep(
    grid: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    cluster: str | Path = LOCAL,
    options: Mapping[str, Any] | None = None,
    out: str | Path = "results",
    records: str | Path | None = None,
    jobs: int | None = None,
    on: Names = None,
    probes: Names = None,
    gpus: int | None = None,
) -> SweepEstimate:
    """Estimate the time and disk that a sweep still needs, without starting or writing anything.

    The arguments are those of `submit_sweep`; `cluster` may also be `local`. With `gpus`, the
    estimate is for that many GPUs, whatever this machine has, and has the `days` that they take.
    """
    if gpus is not None and gpus < 1:
        raise MwpbenchError(f"gpus should be at least 1, not {gpus}")
    out, skipped = Path(out), list[str]()
    runs = planned_runs(grid, overrides, on, probes, skipped.append)
    recorded = _finished_ids(Path(records)) if records else set()
    tasks = task_graph((run for run in runs if run.id not in recorded), out)
    chosen = (
        None if cluster == LOCAL else choose(cluster, options or {}, runs, jobs, must_ask=False)
    )
    has_gpus = bool(gpus or (chosen[0].gpu if chosen else usable_gpus()))
    estimator = Estimator(runs, out, gpus=has_gpus)
    totals, notes = _totals(tasks, estimator), skipped + _notes(tasks, estimator)
    if chosen and (warning := overrun_warning(tasks, estimator, chosen[0])):
        notes.append(warning)
    days = None if gpus is None else _days(tasks, estimator, gpus)
    if days is not None:
        notes.append(
            f"With GPUs to itself ({gpus:,}), and a core for each task that needs no GPU, it takes "
            f"at least {days:,.1f} days."
        )
    left = {task.id for task in tasks}
    rows = listed(run.info() for run in runs)
    for row, run in zip(rows, runs, strict=True):
        alone, *stages = map(estimator.of, (run, *(n for n in run.needs if not n.is_run)))
        seconds = alone and round(sum(part.seconds for part in (alone, *stages) if part), 1)
        row |= {"done": run.id not in left, "estimated_seconds": seconds}
        row |= {"requests": count} if (count := requests(run)) else {}
    table = [[*names, *figures] for names, figures in totals.items()]
    formats = ["", "", ",.0f", ",.2f", ",.2f", ",.2f"]
    text = tabulate(table, ["Dataset", "Method", *_COLUMNS], floatfmt=formats)
    _, core_hours, gpu_hours, disk_gb = totals["All", ""]
    return SweepEstimate(
        runs=rows,
        core_hours=core_hours,
        gpu_hours=gpu_hours,
        disk_gb=disk_gb,
        days=days,
        text="\n".join([text, *notes]),
        slurm=chosen and preview(tasks, *chosen, out),
    )


def _days(tasks: list[Task], estimator: Estimator, gpus: int) -> float:
    """The GPUs' share of the work, or the longest chain of tasks that wait for each other."""
    on_gpus = 0.0
    ends: dict[str, float] = {}  # each task comes after those that it needs
    for task in tasks:
        estimate = estimator.of(task)
        start = max((ends.get(need.id, 0.0) for need in task.needs), default=0.0)
        ends[task.id] = start + (estimate.seconds if estimate else 0.0)
        if estimate and estimate.on_gpu:
            on_gpus += estimate.seconds
    return max([on_gpus / gpus, *ends.values()]) / _SECONDS_A_DAY


def _finished_ids(records: Path) -> set[str]:
    from mwpbench.results.collect import collect

    cells = (cell for board in collect([records]) for cell in board.cells.values())
    return {record.run.id for cell in cells for record in cell.finished.values()}


def _totals(tasks: list[Task], estimator: Estimator) -> dict[tuple[str, str], list[float]]:
    """The figures of _COLUMNS by dataset and method, then for all. A stage counts once."""
    totals: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * len(_COLUMNS))
    for task in tasks:
        figures = totals[task.spec.corpus.dataset.name, task.spec.cell.method.title]
        figures[0] += task.is_run
        if estimate := estimator.of(task):
            figures[1 + estimate.on_gpu] += estimate.seconds / 3600
            figures[3] += estimate.disk_bytes / 1e9
    overall = [sum(figures[at] for figures in totals.values()) for at in range(len(_COLUMNS))]
    return {**totals, ("All", ""): overall}


def _notes(tasks: list[Task], estimator: Estimator) -> list[str]:
    """Say what the figures rest on."""
    estimates = list(map(estimator.of, tasks))
    sources = {
        (False, False): "Core-hours are scaled by a short timing of this machine.",
        (False, True): "Core-hours are calibrated by this sweep's finished runs.",
        (
            True,
            False,
        ): "GPU-hours are unmeasured: a guess for a V100, until some runs have finished.",
        (True, True): "GPU-hours are calibrated by this sweep's finished runs.",
    }
    notes = [sources[key] for key in sorted({(e.on_gpu, e.measured) for e in estimates if e})]
    if count := sum(map(requests, tasks)):
        notes.append(f"Requests to language models: {count:,}, less any whose reply is stored.")
    if unknown := sum(estimate is None for estimate in estimates):
        notes.append(f"Tasks without a cost model, which are left out: {unknown:,}.")
    return notes
