"""Where a cell's settings differ from those of its method's paper, by the installed configs."""

from typing import Any

from mwpbench.config.cell import KNOWLEDGE, Cell
from mwpbench.config.components import Component, load_component
from mwpbench.config.discovery import config_files
from mwpbench.results.boards import CellRuns

_PUBLISHED_SIZES = "paper"


def installed(group: str, name: str) -> Component:
    """The config of this name, or an empty one: a report must not need the plug-in."""
    return load_component(group, name) if name in config_files(group) else Component(name, name)


def has_published_sizes(preset: str) -> bool:
    return _PUBLISHED_SIZES in (preset, installed("preset", preset).like)


def differences(cell: CellRuns, preset: str | None) -> dict[str, tuple[Any, Any]]:
    """The settings that its runs do not share with this preset, each with both values."""
    info = cell.info
    names = {"preset": preset or "", "backbone": info.backbone, "method": info.method}
    if not cell.settings or any(name not in config_files(axis) for axis, name in names.items()):
        return {}
    wanted = Cell.named(info.dataset, **names)
    used = wanted.neutral | cell.settings  # a setting that is newer than the runs was neutral
    return {
        key: (used[key], value)
        for key, value in wanted.defaults.items()
        if key not in (*wanted.not_in_id, KNOWLEDGE) and used.get(key, value) != value
    }


def departures(cell: CellRuns) -> dict[str, tuple[Any, Any]]:
    """Its method's settings that are not the paper's, apart from those that its title shows."""
    shown = {entry.partition("=")[0] for entry in cell.overrides}
    return {
        key: values
        for key, values in differences(cell, _preset_of_paper(cell)).items()
        if key.startswith("method.") and key not in shown
    }


def beyond_paper(cell: CellRuns) -> dict[str, str]:
    """Its overrides, by setting, without those that only restore a value of its paper."""
    overrides = {entry.partition("=")[0]: entry for entry in sorted(cell.overrides)}
    if not (preset := _preset_of_paper(cell)):
        return overrides
    different = differences(cell, preset)
    restored = cell.settings.keys() - different.keys() - {KNOWLEDGE}
    return {key: entry for key, entry in overrides.items() if key not in restored}


def _preset_of_paper(cell: CellRuns) -> str | None:
    return None if cell.is_external else installed("method", cell.info.method).published_as
