"""The functions behind `mwpbench list`."""

from collections.abc import Mapping
from typing import Any

from mwpbench.config.discovery import config_files
from mwpbench.data.catalog import DATASETS


def list_names() -> dict[str, list[str]]:
    """The datasets, backbones, methods, presets, grids and clusters, with those of plug-ins."""
    names = {"datasets": list(DATASETS)}
    for group in "backbone", "method", "preset", "grid", "cluster":
        names[f"{group}s"] = list(config_files(group))
    names["clusters"][:0] = "local", "slurm"
    return names


def list_settings(names: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
    """Describe each setting of a cell: its `name`, `default`, `values` and what it is `about`.

    Args:
        names: Any of `dataset`, `preset`, `backbone` and `method`. The rest are the default ones.
    """
    from mwpbench.tasks.plan import plan_cell

    schema = plan_cell(names or {}).schema
    return [
        {
            "name": name,
            "default": setting.default,
            "values": setting.allowed,
            "about": setting.about,
        }
        for name, setting in schema.items()
    ]
