"""Copying what configs say about a run into its record, so that reports need no config."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mwpbench.config.cell import Cell
from mwpbench.config.components import Component, default_components, load_component
from mwpbench.config.discovery import config_files, config_folders
from mwpbench.run_settings import KNOWLEDGE
from mwpbench.store.records import Presentation


def presentation_of(cell: Cell | None, supervision: str) -> Presentation:
    """How to show a run of this cell, or one that has no configs, such as an external system's."""
    defaults = default_components()
    baselines = {"backbone": defaults.backbone, "method": defaults.baselines.get(supervision, "")}
    if cell is None:
        return Presentation(baselines=baselines)
    components = {"backbone": cell.backbone, "method": cell.method}
    notes: dict[str, list[str]] = {}
    for axis, component in components.items():
        baselines[axis] = component.baseline or baselines[axis]
        for place, note in component.notes.items():
            notes.setdefault(place, []).append(note)
    return Presentation(
        baselines=baselines,
        order={axis: own.order for axis, own in components.items() if own.order is not None},
        notes=notes,
        citations={axis: own.citation for axis, own in components.items() if own.citation},
        has_policy=cell.method.has_policy,
        has_published_sizes=defaults.published_preset in (cell.preset.name, cell.preset.like),
    )


def facts_of_settings(
    cell: Cell, settings: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """A record's `not_in_id`, `departures` and `restored`."""
    uncounted = [key for key, own in cell.schema.items() if not own.counts_in_id(settings.get(key))]
    facts: dict[str, Any] = {"not_in_id": uncounted}
    if not cell.as_published:
        return facts
    departures = {}
    restored = []
    for key, published in cell.as_published.schema.items():
        if not published.in_id or key == KNOWLEDGE:
            continue
        # A setting that is newer than the run had its neutral value.
        value = settings.get(key, cell.retired.get(key, published.neutral))
        if value in (..., published.default):
            if key in changes:
                restored.append(key)
        elif key.startswith("method."):
            departures[key] = value, published.default
    return facts | {"departures": departures, "restored": restored}


def installed_cell(dataset: str, preset: str, backbone: str, method: str) -> Cell | None:
    """The cell of these names, as far as their configs are installed; None if none is."""
    return _installed_cell(dataset, preset, backbone, method, config_folders())


@cache
def _installed_cell(
    dataset: str, preset: str, backbone: str, method: str, folders: tuple[Path, ...]
) -> Cell | None:
    """`folders` only keeps the cache apart for different sets of plug-ins."""
    names = {"preset": preset, "backbone": backbone, "method": method}
    installed = {
        axis: load_component(axis, n) for axis, n in names.items() if n in config_files(axis)
    }
    absent = {axis: Component(name, name, axis) for axis, name in names.items()}
    return Cell(dataset, **(absent | installed), kind=None) if installed else None
