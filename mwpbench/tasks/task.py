"""A task: one unit of a sweep's work, which an executor runs as a job."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mwpbench.data.corpus import Corpus
from mwpbench.errors import Diverged, describe, naming_full_disk, unknown
from mwpbench.locks import holding
from mwpbench.run_settings import SERVER
from mwpbench.store.folders import RunFolder, TaskFolder, is_run_done
from mwpbench.store.records import Failure, RunConfig, RunInfo
from mwpbench.store.workspace import stop_if
from mwpbench.tasks.planned_code import use_planned_code
from mwpbench.tasks.spec import RunSpec

_SLOW_LIBRARIES = ("pyarrow", "scipy.sparse")  # that the harness itself imports in a task


@dataclass(frozen=True)
class Task(ABC):
    """Work with an id, resources and dependencies. `out` is always the sweep's folder."""

    spec: RunSpec  # the run that it is for; for shared work, any one of them

    @property
    @abstractmethod
    def id(self) -> str:
        """A name with a hash of all that affects the task's result."""

    @property
    @abstractmethod
    def label(self) -> str:
        """Words for progress messages."""

    @property
    def needs(self) -> Sequence["Task"]:
        """The tasks that must be done before this one starts."""
        return ()

    @property
    def is_run(self) -> bool:
        """Whether it gives a scored result, as opposed to an input for other tasks."""
        return True

    @property
    def data(self) -> list[tuple[Corpus, str]]:
        """The parts of datasets that it reads."""
        return [(self.spec.corpus, part) for part in self.spec.parts]

    @property
    def threads(self) -> int:
        return self.spec.settings["threads"]

    @property
    def preload(self) -> list[str]:
        """The libraries that it will import, which are slow to load."""
        of_solver = (name for layer in self.spec.cell.layers for name in layer.preload)
        return [*_SLOW_LIBRARIES, *of_solver]

    @property
    def memory_gb(self) -> float:
        """The memory that its pretrained models call for; 0 if it has none."""
        needs = (pinned.memory_gb for pinned in self.spec.pinned.values())
        return max((need() for need in needs if need), default=0.0)

    @property
    def cpu_only(self) -> bool:
        """Whether it has no use for a GPU, whatever the setting `device` says."""
        return bool(self.spec.settings.get(SERVER))

    @property
    def device(self) -> str:
        """`cpu`, `cuda`, or `auto` for a GPU where there is one."""
        return "cpu" if self.cpu_only else self.spec.settings["device"]

    @abstractmethod
    def folder(self, out: Path) -> TaskFolder: ...

    @abstractmethod
    def perform(self, out: Path, device: str, must_stop: Callable[[], bool]) -> None:
        """Do the work and store its result. Executors call `execute`, which calls this."""

    def is_done(self, out: Path) -> bool:
        return self.folder(out).done

    def enlist(self, out: Path) -> None:
        """Note in its folder that the task is to be tried, for the first time or again."""
        self.folder(out).path.mkdir(parents=True, exist_ok=True)
        self.folder(out).clear_failure()

    def unmet_needs(self, out: Path) -> list["Task"]:
        """The tasks whose files it lacks. A compact record has none, such as a run's weights."""
        return [need for need in self.needs if not need.folder(out).done]

    def inherit_failure(self, out: Path) -> bool:
        """Fail, with the same cause, if a task that this one needs has failed. Say if it has."""
        for need in self.unmet_needs(out):
            if (cause := need.folder(out).read_failure()) is not None:
                log = f"The log of {need.id} is {need.folder(out).log}\n"
                kind = need.folder(out).read_failure_kind() or "failed"
                self.folder(out).write_failure(
                    f"it needs {need.id}, which failed: {cause}", log, kind
                )
                return True
        return False


class ScoredTask(Task):
    """A task that ends in predictions and a score, in a folder under `runs/`."""

    @abstractmethod
    def info(self) -> RunInfo: ...

    def folder(self, out: Path) -> RunFolder:
        return RunFolder.of(out, self.id)

    def is_done(self, out: Path) -> bool:
        return is_run_done(out, self.id)

    def enlist(self, out: Path) -> None:
        super().enlist(out)
        if not self.folder(out).config.exists():
            self.write_config(out)

    def write_config(self, out: Path) -> None:
        spec = self.spec
        config = RunConfig(run=self.info(), settings=dict(spec.settings), dataset=spec.place)
        self.folder(out).write_config(config)


def task_graph(goals: Iterable[Task], out: Path) -> list[Task]:
    """The tasks that are left to do for these goals, each once, and after those that it needs."""
    left: dict[str, Task] = {}

    def add(task: Task) -> None:
        if task.id not in left:
            for need in task.unmet_needs(out):
                add(need)
            left[task.id] = task

    for goal in goals:
        if not goal.is_done(out):
            add(goal)
    return list(left.values())


def execute(
    task: Task,
    out: Path,
    *,
    device: str | None = None,
    must_stop: Callable[[], bool] = lambda: False,
    on_error: Callable[[], object] = lambda: None,
) -> None:
    """Do a task in this process unless it is done, and record a failure rather than raise it.

    If another process is doing it, wait, so that it counts once. Once `must_stop`, the task saves
    a checkpoint at its next step and raises Stopped. `on_error` is called while a failure's
    exception is being handled.
    """
    folder = task.folder(out)
    if folder.done:
        return
    with holding(folder.lock, partial(stop_if, must_stop)):
        if folder.done or task.inherit_failure(out):
            return
        folder.clear_failure()
        try:
            with naming_full_disk(folder.path):
                use_planned_code(task.spec.cell, task.spec.code)
                task.perform(out, device or task.device, must_stop)
        except (Exception, SystemExit) as error:  # a solver is anyone's code
            kind: Failure = "diverged" if isinstance(error, Diverged) else "failed"
            folder.write_failure(_cause(error, task.spec), traceback.format_exc(), kind)
            on_error()


def _cause(error: BaseException, spec: RunSpec) -> str:
    """Describe a failure. If a solver asked for a setting that its config lacks, say so."""
    key = error.args[0] if isinstance(error, KeyError) and error.args else None
    if (
        isinstance(key, str)
        and key.startswith(("method.", "backbone."))
        and key not in spec.settings
    ):
        return f"its code asks for an {unknown('setting', key, spec.settings)}"
    return describe(error)
