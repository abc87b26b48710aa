"""The code that a backbone or a method uses, as far as it is a user's and so goes into run ids."""

import importlib
import runpy
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from mwpbench import identity
from mwpbench.config.cell import Cell
from mwpbench.config.components import Component
from mwpbench.config.discovery import make_plugins_importable
from mwpbench.config.modules import Module, source_file, top_level_place
from mwpbench.config.seal import SEAL_FILE, SealedPackage, entries_of, sealed_component, sealed_name

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Code:
    """What a component's code was when its run was planned."""

    key: str | None = None  # None for released code, which goes by its version
    edited: str | None = None  # when the user's files were last saved, in UTC
    plugin: Mapping[str, Module] = field(default_factory=dict)  # its modules, which jobs then run
    changed: Mapping[str, str] = field(default_factory=dict)  # digests of edited, sealed modules


class CodeReader:
    """Follows a config's imports through the user's code and sealed packages, but no library.

    It reads each file once, so make a new one to see later edits.
    """

    def __init__(self, planned: Mapping[str, Module] | None = None) -> None:
        """`planned` modules stand in for the files of those names."""
        make_plugins_importable()
        importlib.invalidate_caches()
        self._planned = set(planned or ())
        self._modules: dict[str, Module | None] = dict(planned or {})
        self._places: dict[str, Path | None] = {}
        self._packages: dict[str, SealedPackage | None] = {}
        self._codes: dict[str, Code] = {}

    def codes_of(self, cell: Cell) -> dict[str, Code]:
        """The code of each of a cell's configs, by their groups, such as `method`."""
        for layer in cell.layers:
            if sealed_name(layer) not in self._codes:
                self._codes[sealed_name(layer)] = self._read(layer)
        return {layer.group: self._codes[sealed_name(layer)] for layer in cell.layers}

    def _read(self, component: Component) -> Code:
        entries = entries_of(component)
        roots = [entry.partition(":")[0] for entry in entries if entry != component.supervision]
        if all(_top_level(name) == _top_level(__name__) for name in roots):
            return Code()
        home = self._sealed_package(roots[0])
        sealed = home and home.seal.components.get(sealed_name(component))
        is_released = sealed == sealed_component(component)
        if is_released and home and not home.edited:
            return Code()

        used = self._used_by(roots)
        plugin = {name: module for name, module in used.items() if not self._sealed_package(name)}
        packages = [*filter(None, self._packages.values())]
        changed = {n: m for package in packages for n, m in package.edited.items() if n in used}
        if is_released and not changed:
            return Code()
        versions = {
            name: released.version
            for package in packages
            for name, released in package.seal.components.items()
            if released.module in used
        }
        own = plugin | changed
        digests = {name: module.digest for name, module in own.items()}
        return Code(
            key=identity.code_key([*entries, *_stage_facts(component)], digests, versions),
            edited=_last_saved(own.values()),
            plugin=plugin,
            changed={name: digests[name] for name in changed},
        )

    def _used_by(self, roots: list[str]) -> dict[str, Module]:
        """The modules that these import, at any depth, with the packages above each."""
        homes = {_top_level(name) for name in roots}
        used: dict[str, Module] = {}
        waiting = list(roots)
        seen = set()
        while waiting:
            name = waiting.pop()
            if not name or name in seen:
                continue
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            if module := self._module(name, homes):
                used[name] = module
                waiting += self._followed(module)
        return used

    def _followed(self, module: Module) -> list[str]:
        """A module's imports. Those of a sealed package count only within it."""
        if not self._sealed_package(module.name):
            if module.name not in self._planned and module.changes_import_path:
                _run_top_level(module)
            return module.imports
        return [name for name in module.imports if _top_level(name) == _top_level(module.name)]

    def _module(self, name: str, homes: set[str]) -> Module | None:
        """Read a module, unless it is the harness's, Python's or an installed library's."""
        if name in self._modules:
            return self._modules[name]
        if package := self._sealed_package(name):
            return package.modules.get(name)
        place = self._place(name)
        if not place or (_LIBRARY_FOLDERS & {*place.parts} and _top_level(name) not in homes):
            return None
        path = source_file(place, name)
        self._modules[name] = Module.read(name, path) if path else None
        return self._modules[name]

    def _place(self, name: str) -> Path | None:
        top = _top_level(name)
        if top not in self._places:
            is_known = top == _top_level(__name__) or top in sys.stdlib_module_names
            self._places[top] = None if is_known else top_level_place(top)
        return self._places[top]

    def _sealed_package(self, name: str) -> SealedPackage | None:
        top = _top_level(name)
        if top not in self._packages:
            place = self._place(top)
            has_seal = place and (place / top / SEAL_FILE).exists()
            self._packages[top] = SealedPackage(place / top) if place and has_seal else None
        return self._packages[top]


def _stage_facts(component: Component) -> list[str]:
    """What a config says that each stage may read and serve, which can change its result."""
    return [
        repr([name, stage.settings, stage.when, stage.unless, stage.whole_dataset])
        for name, stage in component.stages.items()
    ]


def _run_top_level(module: Module) -> None:
    """Run a module's statements, for what they add to `sys.path`."""
    with suppress(Exception):  # its job will fail likewise, and say why
        runpy.run_path(str(module.path), run_name=module.name)


def _top_level(name: str) -> str:
    return name.partition(".")[0]


def _last_saved(modules: Iterable[Module]) -> str | None:
    times = [module.modified for module in modules]
    return f"{datetime.fromtimestamp(max(times), UTC):%Y-%m-%dT%H:%M:%S}" if times else None
