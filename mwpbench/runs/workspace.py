"""A run's history, clock, checkpoints and stages, kept on disk so that they outlive its process."""

import json
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mwpbench.files import json_line, remove_leftovers
from mwpbench.locks import holding
from mwpbench.runs.folder import RunFolder, StageFolder
from mwpbench.runs.sealed import Sealed, read_sealed, write_sealed
from mwpbench.solver import Workspace

_logger = logging.getLogger(__name__)


class Stopped(BaseException):
    """The run was asked to stop, and has saved what it could. No `except Exception` hides it."""


def stop_if(must_stop: Callable[[], bool]) -> None:
    if must_stop():
        raise Stopped


@dataclass(frozen=True)
class _Scope:
    """The run, or a stage of it, with the clock and the history's length at its start."""

    checkpoint: Path
    seconds: float = 0.0
    lines: int = 0


class RunWorkspace(Workspace):
    """The clock gives what the run would have taken alone and undisturbed.

    So it counts a shared stage in every run that uses it, and neither waiting nor work that an
    interruption lost. The caller holds the run's lock.
    """

    def __init__(
        self,
        folder: RunFolder,
        shared: Mapping[str, StageFolder],
        minutes: float,
        must_stop: Callable[[], bool],
    ) -> None:
        self._folder, self._shared = folder, shared
        self._interval, self._must_stop = 60 * minutes, must_stop
        self._scope = _Scope(folder.checkpoint)
        self._history: list[str] = []
        self._origin = self._saved = time.perf_counter()
        remove_leftovers(folder.path)
        folder.history.write_bytes(b"")

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._origin

    def log(self, record: Mapping[str, Any]) -> None:
        """A NumPy or torch scalar is written as its number, and NaN or an infinity as null."""
        text = json.dumps({**record, "seconds": round(self.seconds, 2)}, default=lambda x: x.item())
        self._history.append(json_line(json.loads(text, parse_constant=lambda _: None)))
        with self._folder.history.open("a", encoding="utf-8") as file:
            file.write(self._history[-1])
        _logger.info("  ".join(f"{key} {_brief(value)}" for key, value in record.items()))

    def checkpoint(self, state: Callable[[], bytes]) -> None:
        stopping = self._must_stop()
        if stopping or time.perf_counter() - self._saved >= self._interval:
            try:
                write_sealed(self._scope.checkpoint, self._seal(state()))
            except OSError as error:  # the last one stands, and there may be room again later
                _logger.warning("No checkpoint was written: %s", error)
            self._saved = time.perf_counter()
        if stopping:
            raise Stopped

    def resume(self) -> bytes | None:
        if not (sealed := read_sealed(self._scope.checkpoint)):
            return None
        _logger.info("Resuming from %s", self._scope.checkpoint)
        return self._unseal(sealed)

    def stage(self, name: str, work: Callable[[], bytes]) -> bytes:
        stage = self._shared.get(name) or self._folder.private_stage(name)
        outer = self._scope
        self._scope = _Scope(stage.checkpoint, self.seconds, len(self._history))
        try:
            if not (sealed := read_sealed(stage.result)):
                with holding(stage.lock, partial(stop_if, self._must_stop)):
                    sealed = read_sealed(stage.result) or self._finish(stage, work)
            return self._unseal(sealed)
        finally:
            self._scope = outer

    def _finish(self, stage: StageFolder, work: Callable[[], bytes]) -> Sealed:
        remove_leftovers(stage.path)
        self._origin = time.perf_counter() - self._scope.seconds
        _logger.info("Doing the stage %s", stage.path.name)
        sealed = self._seal(work())
        write_sealed(stage.result, sealed)
        stage.checkpoint.unlink(missing_ok=True)
        return sealed

    def _seal(self, content: bytes) -> Sealed:
        scope = self._scope
        return Sealed(content, self.seconds - scope.seconds, self._history[scope.lines :])

    def _unseal(self, sealed: Sealed) -> bytes:
        self._origin = time.perf_counter() - self._scope.seconds - sealed.seconds
        self._history[self._scope.lines :] = sealed.history
        self._folder.history.write_text("".join(self._history), encoding="utf-8")
        return sealed.content


def _brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
