"""A task's history, clock, checkpoints and stages, kept on disk to outlive its process."""

import json
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mwpbench.errors import describe
from mwpbench.files import json_line, remove_leftovers
from mwpbench.locks import holding
from mwpbench.solver import Workspace
from mwpbench.store.checkpoints import Checkpoint, Progress, read_checkpoint, write_checkpoint
from mwpbench.store.curves import Curves
from mwpbench.store.folders import StageFolder, TaskFolder

_logger = logging.getLogger(__name__)


class Stopped(BaseException):
    """The task was asked to stop, and has saved what it could. No `except Exception` hides it."""


def stop_if(must_stop: Callable[[], bool]) -> None:
    if must_stop():
        raise Stopped


@dataclass(frozen=True)
class _Scope:
    """The work that checkpoints are about: the task, or a stage that is done within it."""

    checkpoint: Path
    seconds: float = 0.0  # the clock at its start
    lines: int = 0  # the history's length at its start


class DiskWorkspace(Workspace):
    """The Workspace of a task whose lock the caller holds.

    Its clock gives what the task would have taken alone and undisturbed. So it counts a shared
    stage in every run that uses it, and neither waiting nor work that an interruption lost.
    """

    def __init__(
        self,
        folder: TaskFolder,
        stage_folder: Callable[[str], StageFolder],
        checkpoint_minutes: float,
        must_stop: Callable[[], bool],
    ) -> None:
        self._folder, self._stage_folder = folder, stage_folder
        self._interval, self._must_stop = 60 * checkpoint_minutes, must_stop
        self._scope = _Scope(folder.checkpoint)
        self._history: list[str] = []
        self._origin = self._saved = time.perf_counter()
        remove_leftovers(folder.path)
        self._write_history()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._origin

    def add_seconds(self, seconds: float) -> None:
        """Count work that was done for the task before it started."""
        self._origin -= seconds

    def log(self, line: Mapping[str, Any]) -> None:
        """Add a line to the history. A NumPy or torch scalar becomes its number, and NaN null."""
        text = json.dumps({**line, "seconds": round(self.seconds, 2)}, default=lambda x: x.item())
        self._history.append(json_line(json.loads(text, parse_constant=lambda _: None)))
        with self._folder.history.open("a", encoding="utf-8") as file:
            file.write(self._history[-1])
        self._curves.add(json.loads(self._history[-1]))
        _logger.info("  ".join(f"{key} {_brief(value)}" for key, value in line.items()))

    def checkpoint(self, state: Callable[[], bytes]) -> None:
        stopping = self._must_stop()
        if stopping or time.perf_counter() - self._saved >= self._interval:
            try:
                write_checkpoint(self._scope.checkpoint, self._with_progress(state()))
            except OSError as error:  # the last one stands, and there may be room again later
                _logger.warning("No checkpoint was written. %s", describe(error))
            self._saved = time.perf_counter()
        if stopping:
            raise Stopped

    def resume(self) -> bytes | None:
        if not (checkpoint := read_checkpoint(self._scope.checkpoint)):
            return None
        _logger.info("Resuming from %s", self._scope.checkpoint)
        return self._restore(checkpoint)

    def stage(self, name: str, work: Callable[[], bytes]) -> bytes:
        stage, outer = self._stage_folder(name), self._scope
        self._scope = _Scope(stage.checkpoint, self.seconds, len(self._history))
        try:
            if not (result := read_checkpoint(stage.result)):
                with holding(stage.lock, partial(stop_if, self._must_stop)):
                    result = read_checkpoint(stage.result) or self.do_stage(stage, work)
            return self._restore(result)
        finally:
            self._scope = outer

    def do_stage(self, stage: StageFolder, work: Callable[[], bytes]) -> Checkpoint:
        """Do a stage's work and store the result. The caller holds the stage's lock."""
        remove_leftovers(stage.path)
        self._origin = time.perf_counter() - self._scope.seconds
        _logger.info("Doing the stage %s", stage.path.name)
        write_checkpoint(stage.result, result := self._with_progress(work()))
        stage.checkpoint.unlink(missing_ok=True)
        return result

    def _with_progress(self, content: bytes) -> Checkpoint:
        seconds, history = self.seconds - self._scope.seconds, self._history[self._scope.lines :]
        return Checkpoint(content, Progress(seconds=seconds, history=history))

    def _restore(self, checkpoint: Checkpoint) -> bytes:
        """Set the clock and the history to a checkpoint's, and return its content."""
        self._origin = time.perf_counter() - self._scope.seconds - checkpoint.progress.seconds
        self._history[self._scope.lines :] = checkpoint.progress.history
        self._write_history()
        return checkpoint.content

    def _write_history(self) -> None:
        """Write the history and the curves anew, without what an interruption has undone."""
        self._folder.history.write_text("".join(self._history), encoding="utf-8")
        self._curves = Curves(self._folder.path / "tensorboard")
        for line in self._history:
            self._curves.add(json.loads(line))


def _brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
