"""Reading a config into a dataclass, through Hydra and OmegaConf or else from the cache.

Those two take longer than most commands' own work. So what they make of an installed config is
kept, and neither is imported until a config changes. A plug-in's folder is always read afresh.
"""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mwpbench.config.discovery import installed_config_folders
from mwpbench.config.yaml_file import read_yaml
from mwpbench.data.sources import cache_folder
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.files import digest, state_of_code, write_bytes

T = TypeVar("T")


def read_config(schema: type[T], path: Path, content: Callable[[], dict[str, Any]]) -> T:
    """Check the `content` of the config at `path` against a dataclass, and fill that.

    The content of an installed config must follow from the installed configs alone.
    """
    is_installed = any(map(path.is_relative_to, installed_config_folders()))
    state = _state_of_installed_configs() if is_installed else None
    if state is None:
        return _typed(schema, content(), path)
    entry = cache_folder() / "configs" / f"{path.stem}-{digest(str(path))}.msgpack"
    with suppress(OSError, msgspec.MsgspecError):
        stamp, packed = msgspec.msgpack.decode(entry.read_bytes(), type=tuple[int, bytes])
        if stamp == zlib.crc32(state + packed):
            return msgspec.msgpack.decode(packed, type=schema)
    config = _typed(schema, content(), path)
    with suppress(MwpbenchError, OSError, OverflowError, msgspec.MsgspecError):  # it stays unkept
        packed = msgspec.msgpack.encode(config)
        # Made as it will be next time. Which strings are one object shows in a figure's key.
        config = msgspec.msgpack.decode(packed, type=schema)
        write_bytes(entry, msgspec.msgpack.encode((zlib.crc32(state + packed), packed)))
    return config


def _state_of_installed_configs() -> bytes | None:
    """All that the installed configs are read from; None if one may read the environment too."""
    texts = b""
    for installed in installed_config_folders():
        for folder, _, _ in sorted(os.walk(installed, followlinks=True)):
            for path in sorted(Path(folder).glob("*.yaml")):
                texts += bytes(path) + path.read_bytes()
    if b"${" in texts:
        return None
    return texts + state_of_code("mwpbench").encode()


def plain(path: Path) -> dict[str, Any]:
    """Read a config that has no `defaults` to compose."""
    content = read_yaml(path, "config")
    if not isinstance(content, dict):
        raise MwpbenchError(f"{path}: it should map keys to values")
    return content


def composed(path: Path, group: str, folders: tuple[Path, ...]) -> dict[str, Any]:
    """Compose one file with its `defaults`. Cells merge the results, as composing is slow."""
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
            config = compose("base", [f"hydra.searchpath={search_path}", f"+{group}='{path.stem}'"])
        content: Any = OmegaConf.to_container(config, resolve=True)
    except (HydraException, OmegaConfBaseException, ValueError, yaml.YAMLError) as error:
        raise MwpbenchError(f"{path}: {error}") from None
    finally:
        restore_gh_from_backup(callers_hydra)
    return content.get(group, {})


def _typed(schema: type[T], content: Any, path: Path) -> T:
    """Have OmegaConf check a config's keys and types against a dataclass, and fill it."""
    from omegaconf import OmegaConf
    from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

    config, key = OmegaConf.structured(schema), ""
    OmegaConf.set_readonly(config, False)
    try:
        for key, value in content.items():  # one at a time, as some errors do not name their key
            config.merge_with({key: value})
        filled: Any = OmegaConf.to_object(config)
    except ConfigKeyError as error:
        keys = [entry.name for entry in fields(error.object_type)]  # type: ignore[arg-type]
        raise MwpbenchError(f"{path}: {unknown('key', str(error.key), keys)}") from None
    except (OmegaConfBaseException, TypeError) as error:
        where, cause = getattr(error, "full_key", "") or key, str(error).splitlines()[0]
        raise MwpbenchError(f"{path}: '{where}': {cause}") from None
    return filled
