"""A task's training curves for TensorBoard, where that is installed."""

import shutil
import weakref
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_STEPS = ("epoch", "loop")  # a line of history is a point on the curves if it has one of these


class Curves:
    """Writes the numbers in lines of history as scalars. It starts afresh, in an empty folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Any = None
        shutil.rmtree(folder, ignore_errors=True)

    def add(self, line: Mapping[str, Any]) -> None:
        step = next((line[key] for key in _STEPS if isinstance(line.get(key), int)), None)
        if step is None or not (self._writer or find_spec("tensorboard")):
            return
        if not self._writer:
            from tensorboard.summary import Writer

            self._writer = Writer(str(self._folder))
            weakref.finalize(self, self._writer.close)
        prefix = f"{line['model']}/" if "model" in line else ""
        for name, value in line.items():
            if isinstance(value, int | float) and name not in (*_STEPS, "progress"):
                self._writer.add_scalar(prefix + name, value, step)
        self._writer.flush()
