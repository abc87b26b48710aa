"""Presets, backbones and methods, as their Hydra configs describe them."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from mwpbench.config.composing import composed, plain, read_config
from mwpbench.config.discovery import (
    HARNESS_FOLDER,
    canonical_name,
    config_files,
    config_folders,
    plugin_folders,
)
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.run_settings import CELL_AXES, REQUEST
from mwpbench.solver import SUPERVISIONS

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_NOTE_PLACES = ("table", "search")
_LIMITS = ("min", "max", "choices", "pattern", "like")


@dataclass  # OmegaConf cannot fill a frozen class within another
class StageConfig:
    """Work that several runs share, such as a search for formulas.

    Attributes:
        settings: The prefixes of the settings that it may read. Runs share it if they agree in
            these, and in their data, fold and seed.
        when: It is shared only where these settings have one of the listed values.
        unless: It is not shared where these do.
        whole_dataset: Whether it reads every question of the dataset, and so serves every fold
            and seed.
        target: The `module:function` that does it, as a job of its own. Without one, the first run
            that needs it does it.
        cost: As for a method.
        gpu: False keeps it on the CPU, whatever the run's device.
    """

    settings: list[str]
    when: dict[str, list[Any]] = field(default_factory=dict)
    unless: dict[str, list[Any]] = field(default_factory=dict)
    whole_dataset: bool = False
    target: str | None = None
    cost: str | None = None
    gpu: bool = True


@dataclass(frozen=True)
class Component:
    """One config file of a preset, backbone or method.

    Attributes:
        name: Its file's name.
        group: `preset`, `backbone` or `method`; or the name of a common config.
        title: The name that reports print.
        citation: The paper that a report's `citations.md` lists for it.
        version: A part of each run's id. Raise it to have its runs done again.
        loads_versions: The earlier versions whose trained models its code can still use.
        declares: Its Settings classes, as `module:Class`.
        target: Its class, as `module:name`, which is passed on to the solver.
        solver: For a method, the `module:name` that makes a solver from a RunContext.
        supervision: What a method learns from: `equations`, `answers`, `annotations` or `none`.
        standalone: Whether a method has no use for a backbone. It then runs once, under `none`.
        cost: A `module:function` for `--dry-run`, which returns a run's seconds and bytes. It gets
            a mapping of the settings, the cell's names, and the data's `problems`, mean `tokens`
            and mean `symbols`; and whether there is a GPU.
        preload: Libraries that are slow to import. A local sweep loads them once for all its runs.
        baseline: For a method, the method that it is tested against. For a backbone, the backbone
            that it is tested against under that method.
        order: Its place in tables. The built-in ones have 10, 20 and so on, and one without it
            comes last.
        published_as: The preset that has its paper's settings. Pages list a run's departures from
            those.
        has_policy: Whether its search's last Snapshot is of a separate policy, whose score pages
            then show.
        notes: A sentence to print below its `table`, or below its `search` curves.
        like: For a preset, another one whose name it answers to in `when` and `cases`.
        settings: Default values, which also fix the type of each new setting. The preset's apply
            first, then the backbone's, then the method's. A new setting's name starts with
            `backbone.` or `method.`.
        when: Further values for one `dataset`, `preset`, `backbone` or `method`, by its name. A
            user's dataset is `own-tiny` below 1,000 training problems, `own-few` below 5,000, and
            else `own`.
        cases: Values that apply last, and only to cells that have those settings. Each case lists
            the names that it is for, as in `{preset: [small], model.hidden: 256}`.
        ignores: The prefixes of common settings that a method has no use for, such as `train.`.
        retired: Settings that it no longer has, written as `cases` are. Ids still count them at
            these values, so that finished runs are not done again.
        limits: For each setting, its `min`, `max` or `choices`, as in `method.rate: {min: 0}`; or
            a `pattern`, with what it is `like` in words.
        neutral: Each setting's value from before it was added. Ids leave it out at that value, so
            that finished runs are not done again.
        not_in_id: The settings that cannot change a result, such as a number of threads.
        requires: The settings that the user must give. `all` leaves this config out otherwise.
        pins: For each setting that names a model or a file, the `module:function` that fixes it to
            one version when the run is planned. That function returns a Pinned.
        ranked_apart: The settings that put a run on a leaderboard of its own if they are changed.
        stages: The work that its runs share, by name.
    """

    name: str
    title: str
    group: str = ""
    citation: str | None = None
    version: int = 1
    loads_versions: list[int] = field(default_factory=list)
    declares: list[str] = field(default_factory=list)
    target: str | None = None
    solver: str | None = None
    supervision: str | None = None
    standalone: bool = False
    cost: str | None = None
    preload: list[str] = field(default_factory=list)
    baseline: str | None = None
    order: int | None = None
    published_as: str | None = None
    has_policy: bool = False
    notes: dict[str, str] = field(default_factory=dict)
    like: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    when: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    cases: list[dict[str, Any]] = field(default_factory=list)
    ignores: list[str] = field(default_factory=list)
    retired: list[dict[str, Any]] = field(default_factory=list)
    limits: dict[str, dict[str, Any]] = field(default_factory=dict)
    neutral: dict[str, Any] = field(default_factory=dict)
    not_in_id: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    pins: dict[str, str] = field(default_factory=dict)
    ranked_apart: list[str] = field(default_factory=list)
    stages: dict[str, StageConfig] = field(default_factory=dict)


@dataclass(frozen=True)
class DefaultComponents:
    """The names to use where a command or a config gives none."""

    preset: str = ""  # of a sweep
    quick_preset: str = ""  # of the contract tests and `doctor --train`
    published_preset: str = ""  # the one that has the papers' sizes
    backbone: str = ""  # of a sweep, and the baseline of the other backbones
    method: str = ""  # of a sweep
    labelling_method: str = ""  # of `mwpbench label`
    baselines: dict[str, str] = field(default_factory=dict)  # a method for each supervision


# What a method that is `standalone` has in a backbone's place.
NO_BACKBONE = Component("none", "", "backbone")


def common_components() -> tuple[Component, ...]:
    """What every cell has: the harness's `base.yaml`, and each config folder's `common.yaml`."""
    return _common_components(config_folders())


@cache
def _common_components(folders: tuple[Path, ...]) -> tuple[Component, ...]:
    paths = [HARNESS_FOLDER / "base.yaml", *(folder / "common.yaml" for folder in folders)]
    components = []
    for number, path in enumerate(filter(Path.exists, paths)):
        group = path.stem if number < 2 else f"{path.stem}-{number}"
        names = {"name": path.stem, "title": path.stem, "group": group}
        components.append(read_config(Component, path, partial(_laid_over, {}, path, names)))
    return tuple(components)


def load_component(group: str, name: str) -> Component:
    path = config_files(group)[canonical_name(group, name)]
    # A plug-in's config may be edited while a notebook goes on running.
    edits = [file.stat().st_mtime_ns for at in plugin_folders() for file in at.glob(f"{group}/*")]
    return _load(path, group, config_folders(), tuple(edits))


def default_components() -> DefaultComponents:
    """Read each config folder's `default_components.yaml`. A later one's names win."""
    return _default_components(config_folders())


@cache
def _default_components(folders: tuple[Path, ...]) -> DefaultComponents:
    named = DefaultComponents()
    for path in filter(Path.exists, (folder / "default_components.yaml" for folder in folders)):
        named = read_config(DefaultComponents, path, partial(_laid_over, asdict(named), path, {}))
    return named


def _laid_over(under: dict[str, Any], path: Path, over: dict[str, Any]) -> dict[str, Any]:
    """A plain config's content, between the keys that it may replace and those that replace it."""
    return under | plain(path) | over


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Join nested keys with dots: `{"train": {"epochs": 1}}` becomes `{"train.epochs": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping) and not f"{prefix}{key}".endswith(REQUEST):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


@cache
def _load(path: Path, group: str, folders: tuple[Path, ...], edits: tuple[int, ...]) -> Component:
    """Load a config. The times of `edits` serve only to keep the cache fresh."""

    def content() -> dict[str, Any]:
        names = {"name": path.stem, "group": group}
        return {"title": path.stem} | composed(path, group, folders) | names

    component = read_config(Component, path, content)
    try:
        _check(component, group)
    except MwpbenchError as error:
        raise MwpbenchError(f"{path}: {error}") from None
    return component


def _check(component: Component, group: str) -> None:
    for name in component.name, *component.stages:
        if not _NAME.fullmatch(name):
            raise MwpbenchError(f"'{name}' should be up to 40 lower-case letters, digits, - and _")
    for axis in component.when.keys() - CELL_AXES:
        raise unknown("condition", axis, CELL_AXES)
    for limits in component.limits.values():
        for limit in limits.keys() - _LIMITS:
            raise unknown("limit", limit, _LIMITS)
    for case in *component.cases, *component.retired:
        if axes := [axis for axis in CELL_AXES if not isinstance(case.get(axis, []), list)]:
            raise MwpbenchError(f"in 'cases', '{axes[0]}' should be a list of names")
    for place in component.notes.keys() - _NOTE_PLACES:
        raise unknown("place for a note", place, _NOTE_PLACES)
    if group == "method" and not component.solver:
        example = f"defaults: [{default_components().method or 'other'}, _self_]"
        raise MwpbenchError(
            f"a method needs a 'solver', as module:name, or must extend a method, as in `{example}`"
        )
    if group == "method" and component.supervision not in SUPERVISIONS:
        raise unknown("supervision", component.supervision or "", SUPERVISIONS)
