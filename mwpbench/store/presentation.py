"""Copying what configs say about showing a run into its record, so that reports need no config."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from mwpbench.config.components import default_components, load_component
from mwpbench.config.discovery import config_files, config_folders
from mwpbench.store.records import EXTERNAL, Presentation, RunInfo


def with_presentation(run: RunInfo) -> RunInfo:
    """Fill in a run's `presentation`, if it lacks one, from the installed configs of its names."""
    if run.presentation:
        return run
    names = ("", "") if run.preset == EXTERNAL else (run.backbone, run.method)
    return replace(run, presentation=_presentation(*names, run.supervision, config_folders()))


@cache
def _presentation(
    backbone: str, method: str, supervision: str, folders: tuple[Path, ...]
) -> Presentation:
    """`folders` only keeps the cache apart for different sets of plug-ins."""
    defaults = default_components()
    baselines = {"backbone": defaults.backbone, "method": defaults.baselines.get(supervision, "")}
    order: dict[str, int] = {}
    notes: dict[str, list[str]] = {}
    for axis, name in {"backbone": backbone, "method": method}.items():
        if name in config_files(axis):
            component = load_component(axis, name)
            baselines[axis] = component.baseline or baselines[axis]
            if component.order is not None:
                order[axis] = component.order
            for place, note in component.notes.items():
                notes.setdefault(place, []).append(note)
    return Presentation(baselines=baselines, order=order, notes=notes)
