"""Making a process run the code that a task was planned with, whatever has been edited since.

A plug-in's modules travel with the task, and are imported from there. A sealed package is too
large for that, so a task that finds it changed stops.
"""

import sys
from collections.abc import Mapping
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType
from typing import Any

from mwpbench.config.cell import Cell
from mwpbench.config.code import Code, CodeReader
from mwpbench.config.modules import Module
from mwpbench.config.seal import sealed_name
from mwpbench.errors import MwpbenchError


class _PlannedLoader(SourceFileLoader):
    def __init__(self, module: Module) -> None:
        super().__init__(module.name, str(module.path))
        self._content = module.content

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._content, self.path, "exec", dont_inherit=True)


class _PlannedFinder(MetaPathFinder):
    """Imports the planned modules, and knows which of their versions this process has loaded."""

    def __init__(self) -> None:
        self._planned: Mapping[str, Module] = {}
        self._served: dict[str, bytes] = {}

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if not (module := self._planned.get(fullname)):
            return None
        return spec_from_file_location(fullname, module.path, loader=_PlannedLoader(module))

    def serve(self, modules: Mapping[str, Module]) -> None:
        """Serve these from now on. If one was imported in another version, all are loaded anew."""
        if any(map(self._is_stale, modules.values())):
            for name in modules:
                sys.modules.pop(name, None)
        self._planned = modules
        self._served |= {name: module.content for name, module in modules.items()}
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def _is_stale(self, module: Module) -> bool:
        loaded = sys.modules.get(module.name)
        moved = getattr(loaded, "__file__", None) != str(module.path)
        edited = self._served.get(module.name, module.content) != module.content
        return loaded is not None and (moved or edited)


_finder = _PlannedFinder()
_sealed_changes: dict[str, Mapping[str, str]] = {}  # as this process first ran each component


def use_planned_code(cell: Cell, planned: Mapping[str, Code]) -> None:
    """Prepare this process to run a cell with the code that was planned for each of its configs."""
    modules = {name: module for code in planned.values() for name, module in code.plugin.items()}
    present = CodeReader(modules).codes_of(cell)
    for layer in cell.layers:
        code = planned[layer.group]
        if present[layer.group].key != code.key:
            raise MwpbenchError(
                f"the code of {layer.title} has changed since this was planned. "
                "Sweep again, to run the new code under new ids."
            )
        if _sealed_changes.setdefault(sealed_name(layer), code.changed) != code.changed:
            raise MwpbenchError(
                f"the code of {layer.title} has changed since Python loaded it. Restart Python."
            )
    _finder.serve(modules)
