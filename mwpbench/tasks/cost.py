"""Estimating the time and disk that tasks need, from their configs' cost models."""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from mwpbench.config.discovery import import_target
from mwpbench.data.splits import ALL
from mwpbench.run_settings import SAMPLES, TRAIN_SHARE
from mwpbench.store.records import RunResult
from mwpbench.tasks.evaluate import Evaluate, uses_all
from mwpbench.tasks.spec import RunSpec
from mwpbench.tasks.stage import Stage
from mwpbench.tasks.task import Task
from mwpbench.tasks.train import Train

# Small matrix products, as in a training step. Another process can only slow a repetition down, so
# the fastest of many short ones says the same on a busy machine as on an idle one.
_PROBE = """
import timeit, numpy
x, w = numpy.ones((64, 128), "f"), numpy.ones((128, 384), "f")
step = lambda: numpy.tanh((x @ w)[:, :128] * 1e-3 + x).sum(0)
print(min(timeit.repeat(step, number=2, repeat=500)) / 2)
"""
_PROBE_ON_REFERENCE = 8.1e-5  # seconds, on the core that the built-in cost models describe


@dataclass(frozen=True)
class Estimate:
    """What a task needs, without the tasks that it depends on."""

    seconds: float
    disk_bytes: float
    on_gpu: bool
    measured: bool  # whether finished runs on this kind of device have set the scale


class Estimator:
    """Scales the cost models to the device.

    A sweep's finished runs set the scale: those of the same cell, or else all of them. Until there
    are any, a CPU's comes from a short timing of this machine, and a GPU's is the model's own.
    """

    def __init__(self, runs: Iterable[Task], out: Path, *, gpus: bool) -> None:
        """`gpus` says whether a task whose device is `auto` gets one."""
        self._gpus = gpus
        # Seconds taken and modelled, by whether on a GPU and by cell; None stands for all cells.
        self._times: dict[tuple[bool, str | None], list[tuple[float, float]]] = defaultdict(list)
        for run in runs:
            if isinstance(run, Train) and run.folder(out).done and _modelled(run, gpu=False):
                result = run.folder(out).read_result()
                gpu = result.made_with.device != "cpu"
                stages = sum(stage.folder(out).seconds() for stage in run.stage_tasks)
                modelled = _modelled(_as_it_ran(run, result), gpu=gpu)[0]
                times = max(0.1, result.seconds.total - stages), modelled
                self._times[gpu, run.spec.cell_key].append(times)
                self._times[gpu, None].append(times)

    def of(self, task: Task) -> Estimate | None:
        """Estimate a task; None if its config has no cost model."""
        gpu = task.device == "cuda" or (task.device == "auto" and self._gpus)
        if not (modelled := _modelled(task, gpu=gpu)):
            return None
        if isinstance(task, Train) and task.same_as:
            return Estimate(0, modelled[1], gpu, measured=bool(self._times.get((gpu, None))))
        same_cell = self._times.get((gpu, task.spec.cell_key)) if task.is_run else None
        if times := same_cell or self._times.get((gpu, None)):
            scale = sum(taken for taken, _ in times) / sum(expected for _, expected in times)
        else:
            scale = 1 if gpu else _slowness_of_this_machine()
        return Estimate(modelled[0] * scale, modelled[1], gpu, measured=bool(times))


def _as_it_ran(run: Train, result: RunResult) -> Train:
    """A finished run with the settings that it had, where its id allows others too."""
    ran_with = {key: result.settings[key] for key in result.run.not_in_id if key in result.settings}
    return replace(run, spec=replace(run.spec, settings={**run.spec.settings, **ran_with}))


def requests(task: Task) -> int:
    """How many replies a task needs of a prompted model. A held-out tenth is only roughly that."""
    spec, dataset = task.spec, task.spec.corpus.dataset
    is_copy = isinstance(task, Train) and task.same_as
    if spec.supervision != "none" or not task.is_run or is_copy:
        return 0
    sizes = {name: part.size for name, part in dataset.parts.items()}
    if dataset.fold_sizes:
        held = dataset.fold_sizes[spec.fold % dataset.folds]
        sizes = {"train": sizes["all"] - held, "test": held}
    scored = sizes.get(spec.split) or sizes.get("train", 0) // 10
    is_whole_transfer = isinstance(task, Evaluate) and task.is_transfer and uses_all(dataset)
    if spec.split == ALL or is_whole_transfer:
        scored = sum(sizes.values())
    return min(scored, spec.limit or scored) * spec.settings.get(SAMPLES, 1)


def _modelled(task: Task, *, gpu: bool) -> tuple[float, ...]:
    """A task's seconds and bytes by its config's cost model; empty if it has none."""
    target = task.config.cost if isinstance(task, Stage) else task.spec.cell.method.cost
    if not target:
        return ()
    if isinstance(task, Evaluate):  # it takes about as long as an epoch on its problems, twice over
        problems = min(part.size for part in task.spec.corpus.dataset.parts.values())
        work = _workload(task.spec) | {"problems": problems, "train.epochs": 2}
        return import_target(target)(work, gpu)[0], 200 * problems
    return tuple(import_target(target)(_workload(task.spec), gpu))


def _workload(spec: RunSpec) -> dict[str, object]:
    """What a cost model is given: the run's settings and names, and the size of its data."""
    dataset = spec.corpus.dataset
    problems = next(iter(dataset.parts.values())).size * (1 - 1 / dataset.folds or 1)
    problems *= spec.settings[TRAIN_SHARE]
    size = {"problems": problems, "tokens": dataset.mean_tokens, "symbols": dataset.mean_symbols}
    return {**spec.settings, **spec.cell.names, **size}


@cache
def _slowness_of_this_machine() -> float:
    """Time one core against the reference, in a new process, where NumPy can be held to one."""
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
    command = [sys.executable, "-P", "-c", _PROBE]
    return (
        float(subprocess.check_output(command, env=os.environ | one_thread)) / _PROBE_ON_REFERENCE
    )
