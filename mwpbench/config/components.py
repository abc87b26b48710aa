"""A preset, backbone or method, as its Hydra config describes it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from mwpbench.config.search import OWN_FOLDER, canonical_name, config_files, config_folders
from mwpbench.errors import MwpbenchError, excerpt, unknown

SUPERVISIONS = ("equations", "answers", "annotations")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_CONDITIONS = ("dataset", "preset", "backbone", "method")


@dataclass(frozen=True)
class Component:
    """One config file. docs/architecture.md describes its keys."""

    name: str
    title: str
    version: int = 1
    target: str | None = None
    solver: str | None = None
    supervision: str | None = None
    standalone: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    when: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    limits: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    neutral: Mapping[str, Any] = field(default_factory=dict)
    stages: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


# What a method that is `standalone` has in a backbone's place.
NO_BACKBONE = Component("none", "")


def load_base() -> Component:
    return _load(OWN_FOLDER / "base.yaml", None, (OWN_FOLDER,))


def load_component(group: str, name: str) -> Component:
    return _load(config_files(group)[canonical_name(group, name)], group, config_folders())


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"train": {"epochs": 1}}` as `{"train.epochs": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


@cache
def _load(path: Path, group: str | None, folders: tuple[Path, ...]) -> Component:
    content = _compose(path, group, folders)
    try:
        _check(path.stem, group, content)
    except MwpbenchError as error:
        raise MwpbenchError(f"{path}: {error}") from None
    content.setdefault("title", path.stem)
    return Component(name=path.stem, **content)


def _compose(path: Path, group: str | None, folders: tuple[Path, ...]) -> dict[str, Any]:
    """Compose one file with its `defaults`. Grids merge the results, as composing is slow."""
    import yaml
    from hydra import compose, initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra
    from hydra.errors import HydraException
    from hydra.initialize import get_gh_backup, restore_gh_from_backup
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    search_path = json.dumps([f"file://{folder}" for folder in folders[1:]], ensure_ascii=False)
    callers_hydra = get_gh_backup()  # the calling program may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(folders[0]), version_base="1.3"):
            chosen = [f"+{group}='{path.stem}'"] if group else []
            config = compose("base", [f"hydra.searchpath={search_path}", *chosen])
        content: Any = OmegaConf.to_container(config, resolve=True)
    except (HydraException, OmegaConfBaseException, ValueError, yaml.YAMLError) as error:
        raise MwpbenchError(f"{path}: {error}") from None
    finally:
        restore_gh_from_backup(callers_hydra)
    return content.get(group, {}) if group else content


def _check(name: str, group: str | None, content: dict[str, Any]) -> None:
    if not _NAME.fullmatch(name):
        raise MwpbenchError("name the file with up to 40 lower-case letters, digits, - and _")
    blank = Component(name, name)
    keys = [entry.name for entry in fields(Component) if entry.name != "name"]
    for key, value in content.items():
        if key not in keys:
            raise unknown("key", str(key), keys)
        expected = str if getattr(blank, key) is None else type(getattr(blank, key))
        if not isinstance(value, expected):
            raise MwpbenchError(f"'{key}' should be a {expected.__name__}, not {excerpt(value)}")
    for axis, cases in content.get("when", {}).items():
        if axis not in _CONDITIONS:
            raise unknown("condition", axis, _CONDITIONS)
        if not (isinstance(cases, dict) and all(isinstance(case, dict) for case in cases.values())):
            raise MwpbenchError(f"'when.{axis}' should map names to settings")
    for stage, about in content.get("stages", {}).items():
        _check_stage(str(stage), about)
    if group == "method":
        if "solver" not in content:
            raise MwpbenchError("a method needs a 'solver', as module:name")
        if content.get("supervision") not in SUPERVISIONS:
            raise unknown("supervision", content.get("supervision", ""), SUPERVISIONS)


def _check_stage(name: str, about: Any) -> None:
    if not _NAME.fullmatch(name):
        raise MwpbenchError(f"name the stage {excerpt(name)} with lower-case letters and digits")
    match about:
        case {"settings": [*reads], **rest} if all(isinstance(read, str) for read in reads):
            when = rest.pop("when", {})
            if not rest and isinstance(when, dict) and all(type(v) is list for v in when.values()):
                return
    raise MwpbenchError(
        f"'stages.{name}' should list its 'settings', and may map keys to lists under 'when'"
    )
