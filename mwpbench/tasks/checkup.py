"""The task of `doctor --train`: a little real training of every solver, on the job's device."""

import itertools
import math
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mwpbench.config.components import default_components
from mwpbench.config.discovery import import_target
from mwpbench.errors import describe
from mwpbench.solver import Prediction
from mwpbench.store.documents import Document, write_document
from mwpbench.store.folders import RunFolder
from mwpbench.store.workspace import DiskWorkspace, Stopped, stop_if
from mwpbench.tasks.context import examples_of, new_context, training_problems
from mwpbench.tasks.plan import plan
from mwpbench.tasks.spec import RunSpec
from mwpbench.tasks.task import Task

_TRAINED_ON, _ASKED = 64, 16  # problems
_STOP_AT = 2  # the checkpoint, counted from 0, at which training is interrupted
_GPU_TOLERANCE = 0.01  # of the loss, as a GPU rounds differently
_CURES = {
    "C compiler|Python.h|[Tt]riton": "Leave TORCH_DISABLE_NATIVE_JIT unset, or set it to 1.",
    "out of memory": "Lower cluster.runs_per_job, or ask for a GPU that nothing else uses.",
    "cuDNN|cuBLAS|CUDA error": "Install a build of torch that suits this GPU and its driver.",
    "No module named": "Give the nodes the same Python as here: see cluster.python and setup.",
}


class Findings(Document, frozen=True, kw_only=True):
    """A checkup's `result.json`."""

    devices: list[str]  # that the solvers trained on
    faults: dict[str, str]  # by cell: what went wrong, and what to change; empty if nothing did


@dataclass(frozen=True)
class Checkup(Task):
    """Trains each cell briefly with an interruption, and again on the CPU, and compares the two."""

    cells: tuple[RunSpec, ...]

    @classmethod
    def of_every_cell(cls) -> "Checkup":
        specs = plan(
            None,
            {
                "preset": default_components().quick_preset,
                "backbone": "all",
                "method": "all",
                "parser": "none",
            },
        )
        cells = tuple(map(_without_dropout, specs))
        return cls(cells[0], cells)

    @property
    def id(self) -> str:
        return "checkup"

    @property
    def label(self) -> str:
        return f"A few training steps of {len(self.cells)} solvers"

    def folder(self, out: Path) -> RunFolder:
        return RunFolder.of(out, self.id)

    def perform(self, out: Path, device: str, must_stop: Callable[[], bool]) -> None:
        folder, devices, faults = self.folder(out), set(), {}
        for spec in self.cells:
            stop_if(must_stop)
            with tempfile.TemporaryDirectory(dir=folder.path) as scratch:
                try:
                    name, fault = _examine(spec, device, Path(scratch))
                    devices.add(name)
                except Exception as error:  # a solver is anyone's code
                    fault = describe(error)
                    cures = (cure for words, cure in _CURES.items() if re.search(words, fault))
                    fault = " ".join([fault, *itertools.islice(cures, 1)])
            faults[spec.cell.title] = fault
        write_document(folder.result, Findings(devices=sorted(devices), faults=faults))


def _without_dropout(spec: RunSpec) -> RunSpec:
    """Switch off the random masks, which each kind of device draws in its own way."""
    rates = [key for key in spec.settings if key.endswith(("dropout", "mask_rate"))]
    return replace(spec, settings={**spec.settings, **dict.fromkeys(rates, 0.0)})


def _examine(spec: RunSpec, device: str, scratch: Path) -> tuple[str, str]:
    """Return the device that a cell trains on, and how that differs from the CPU, if it does."""
    calls, folder = itertools.count(), scratch / "device"
    try:
        trial = _Trial(spec, device, folder, lambda: next(calls) == _STOP_AT).fit()
    except Stopped:
        trial = _Trial(spec, device, folder).fit()
    loss, expected = trial.loss, _Trial(spec, "cpu", scratch / "cpu").fit().loss
    advice = "Do not trust this device or this build of torch: try another."
    if not math.isclose(loss, expected, rel_tol=1e-6 if trial.device == "cpu" else _GPU_TOLERANCE):
        return trial.device, f"Its loss is {loss:.3g}, and {expected:.3g} on the CPU. {advice}"
    if hasattr(trial.solver, "load"):
        on_cpu = _Trial(spec, "cpu", folder)
        on_cpu.solver.load()
        pairs = zip(trial.predict(), on_cpu.predict(), strict=True)
        if sum(one != other for one, other in pairs) > _ASKED // 4:  # some may be near ties
            return trial.device, f"The CPU makes other predictions with its weights. {advice}"
    return trial.device, ""


class _Trial:
    """A cell's solver with a few problems, and a workspace in `folder`."""

    def __init__(
        self, spec: RunSpec, device: str, folder: Path, must_stop: Callable[[], bool] = bool
    ) -> None:
        folder.mkdir(exist_ok=True)
        self._spec, self._folder = spec, RunFolder(folder)
        workspace = DiskWorkspace(self._folder, self._folder.private_stage, math.inf, must_stop)
        context = new_context(spec, folder, device)
        self._context = replace(context, log=workspace.log, workspace=workspace)
        self._problems = training_problems(spec)[0]
        self.solver: Any = import_target(str(spec.cell.method.solver))(self._context)

    def fit(self) -> "_Trial":
        self.solver.fit(examples_of(self._problems[:_TRAINED_ON], self._spec.supervision), [])
        return self

    def predict(self) -> list[Prediction]:
        return list(self.solver.predict([p.question for p in self._problems[-_ASKED:]]))

    @property
    def device(self) -> str:
        return self._context.provenance.get("device", "cpu")

    @property
    def loss(self) -> float:
        """The last loss that it has logged: NaN if that was not finite, and 0 if there is none."""
        *_, last = 0.0, *(line["loss"] for line in self._folder.read_history() if "loss" in line)
        return math.nan if last is None else last
