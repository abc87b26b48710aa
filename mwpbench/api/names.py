"""The function behind `mwpbench list`."""

from mwpbench.config.discovery import config_files
from mwpbench.data.catalog import DATASETS


def list_names() -> dict[str, list[str]]:
    """The datasets, backbones, methods, presets, grids and clusters, with those of plug-ins."""
    names = {"datasets": list(DATASETS)}
    for group in "backbone", "method", "preset", "grid", "cluster":
        names[f"{group}s"] = list(config_files(group))
    names["clusters"][:0] = "local", "slurm"
    return names
