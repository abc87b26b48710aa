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
        self.content = module.content

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.content, self.path, "exec", dont_inherit=True)


class _PlannedFinder(MetaPathFinder):
    """Imports the planned modules in place of their files."""

    def __init__(self) -> None:
        self._planned: Mapping[str, Module] = {}
        self._known: set[str] = set()  # the name of every module that it has been given

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if not (module := self._planned.get(fullname)):
            return None
        return spec_from_file_location(fullname, module.path, loader=_PlannedLoader(module))

    def serve(self, modules: Mapping[str, Module]) -> None:
        """Serve these from now on. If one was imported in another version, all are loaded anew."""
        self._known |= modules.keys()
        if any(map(_is_stale, modules.values())):
            for name in self._known:  # any of them may hold on to the old version
                sys.modules.pop(name, None)
        self._planned = modules
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)


def _is_stale(module: Module) -> bool:
    """Whether this process has imported a module, and perhaps in another version."""
    loaded = sys.modules.get(module.name)
    if loaded is None:
        return False
    loader = getattr(loaded, "__loader__", None)
    if not isinstance(loader, _PlannedLoader):  # nothing says what its file held at the time
        return True
    return (loader.path, loader.content) != (str(module.path), module.content)


_finder = _PlannedFinder()
_sealed_changes: dict[str, Mapping[str, str]] = {}  # as this process first ran each component


def use_present_code(cell: Cell, reader: CodeReader) -> None:
    """Have this process import a cell's plug-ins as they are now, so as to read their settings."""
    _finder.serve(_plugin_modules(reader.codes_of(cell)))


def _plugin_modules(codes: Mapping[str, Code]) -> dict[str, Module]:
    return {name: module for code in codes.values() for name, module in code.plugin.items()}


def use_planned_code(cell: Cell, planned: Mapping[str, Code]) -> None:
    """Prepare this process to run a cell with the code that was planned for each of its configs."""
    modules = _plugin_modules(planned)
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
