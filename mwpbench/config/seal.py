"""A package's seal: the source on which the tests of its components' versions have passed.

Sealed code goes into run ids by its components' versions alone, so that an upgrade redoes nothing.
A module that differs from the seal was edited by a user, and counts as a plug-in's does.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from mwpbench.config.components import Component
from mwpbench.config.modules import Module

SEAL_FILE = "mwpbench-seal.json"


class SealedComponent(msgspec.Struct, frozen=True):
    entries: list[str]  # see `entries_of`
    version: int
    module: str | None  # of its `target`, or else of its `solver`


class SealedModule(msgspec.Struct, frozen=True, array_like=True):
    checksum: str  # spares the parsing of a file that has not changed at all
    digest: str


class Seal(msgspec.Struct, frozen=True):
    """`mwpbench-seal.json`, in the package's folder."""

    components: dict[str, SealedComponent]  # by `group/name`
    modules: dict[str, SealedModule]


def entries_of(component: Component) -> list[str]:
    """The code that a config names, as `module:name`, and what that code is given to learn from."""
    stages = (stage.target for stage in component.stages.values())
    named = component.target, component.solver, *component.declares, *component.pins.values()
    return [entry for entry in (*named, *stages, component.supervision) if entry]


def sealed_name(component: Component) -> str:
    return f"{component.group}/{component.name}"


def sealed_component(component: Component) -> SealedComponent:
    own = component.target or component.solver
    return SealedComponent(entries_of(component), component.version, own and own.partition(":")[0])


class SealedPackage:
    """A package that has a seal, as it is on the disk now."""

    def __init__(self, folder: Path) -> None:
        self.seal = msgspec.json.decode((folder / SEAL_FILE).read_bytes(), type=Seal)
        self.modules = modules_in(folder)

    @cached_property
    def edited(self) -> dict[str, Module]:
        """The modules that are new, or whose code is not the sealed one."""
        return {name: module for name, module in self.modules.items() if self._differs(module)}

    def _differs(self, module: Module) -> bool:
        sealed = self.seal.modules.get(module.name)
        return not sealed or (module.checksum != sealed.checksum and module.digest != sealed.digest)


def modules_in(folder: Path) -> dict[str, Module]:
    """Read all the modules of the package in a folder."""
    modules = {}
    for path in sorted(folder.rglob("[!.]*.py")):
        name = ".".join(path.relative_to(folder.parent).with_suffix("").parts)
        name = name.removesuffix(".__init__")
        modules[name] = Module.read(name, path)
    return modules


def new_seal(folder: Path, components: Iterable[Component]) -> Seal:
    """Seal a package as it is, with these components."""
    modules = modules_in(folder)
    return Seal(
        {sealed_name(component): sealed_component(component) for component in components},
        {name: SealedModule(module.checksum, module.digest) for name, module in modules.items()},
    )
