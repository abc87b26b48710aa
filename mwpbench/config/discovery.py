"""Where configs are found: the harness, installed plug-ins, and folders in MWPBENCH_PLUGINS."""

import os
import pkgutil
import re
import sys
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError, unknown

HARNESS_FOLDER = Path(__file__).parent.parent / "conf"

_added_to_path: list[str] = []


def config_folders() -> tuple[Path, ...]:
    return (*installed_config_folders(), *plugin_folders())


def installed_config_folders() -> tuple[Path, ...]:
    return (HARNESS_FOLDER, *installed_folders("mwpbench.configs"))


def config_files(group: str) -> dict[str, Path]:
    """The configs of a group such as `backbone`, by name."""
    files: dict[str, Path] = {}
    for folder in config_folders():
        for path in sorted((folder / group).glob("*.yaml")):
            if files.setdefault(path.stem, path) != path:
                raise MwpbenchError(f"{path}: {files[path.stem]} has this name already")
    return files


def canonical_name(group: str, name: str) -> str:
    """A config's name, from any spelling that differs only in case or punctuation."""
    names = config_files(group)
    if name in names:
        return name
    alike = [known for known in names if _bare(known) == _bare(name)]
    if len(alike) > 1:
        raise MwpbenchError(f"the {group} '{name}' could be {' or '.join(alike)}; spell it exactly")
    if alike:
        return alike[0]
    error = unknown(group, name, names)
    if group in ("backbone", "method") and not plugin_folders():
        raise MwpbenchError(f"{error} For one of your own, set MWPBENCH_PLUGINS to its folder.")
    raise error


def import_target(target: str) -> Any:
    """Import the object that a config names as `module:name`."""
    make_plugins_importable()
    return pkgutil.resolve_name(target)


def make_plugins_importable() -> None:
    """Put the plug-in folders at the end of `sys.path`, in place of any earlier ones."""
    sys.path[:] = [entry for entry in sys.path if entry not in _added_to_path]
    _added_to_path[:] = [str(folder) for folder in plugin_folders() if str(folder) not in sys.path]
    sys.path += _added_to_path


@cache
def installed_folders(entry_points: str) -> tuple[Path, ...]:
    """The folders of the packages that are registered under this group of entry points."""
    packages = sorted({entry.value for entry in metadata.entry_points(group=entry_points)})
    return tuple(Path(str(resources.files(package))) for package in packages)


def plugin_folders() -> list[Path]:
    listed = filter(None, os.environ.get("MWPBENCH_PLUGINS", "").split(os.pathsep))
    folders = [Path(entry).expanduser().resolve() for entry in listed]
    for folder in folders:
        if not folder.is_dir():
            raise MwpbenchError(f"MWPBENCH_PLUGINS: {folder} is not a folder")
    return folders


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
