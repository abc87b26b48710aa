"""The settings of one dataset, preset, backbone and method, with overrides checked and applied."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mwpbench.config.components import (
    NO_BACKBONE,
    Component,
    common_components,
    flatten,
    load_component,
)
from mwpbench.config.declarations import declared_by_classes, declared_by_keys
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.run_settings import CELL_AXES
from mwpbench.settings import Setting


@dataclass(frozen=True)
class Cell:
    """One entry of a leaderboard's grid: a dataset, preset, backbone and method."""

    dataset: str  # a Dataset's `key`
    preset: Component
    backbone: Component
    method: Component
    kind: str | None = None  # the name by which a config's `when` knows the dataset

    @classmethod
    def named(cls, dataset: str, preset: str, backbone: str, method: str) -> "Cell":
        """Load the configs of these names. A standalone method ignores `backbone`."""
        loaded = load_component("method", method)
        base = NO_BACKBONE if loaded.standalone else load_component("backbone", backbone)
        return cls(dataset, load_component("preset", preset), base, loaded)

    @property
    def title(self) -> str:
        return " + ".join(filter(None, [self.backbone.title, self.method.title]))

    @property
    def names(self) -> dict[str, str]:
        return {
            "dataset": self.dataset,
            "preset": self.preset.name,
            "backbone": self.backbone.name,
            "method": self.method.name,
        }

    @cached_property
    def layers(self) -> tuple[Component, ...]:
        """Its configs, in the order in which their values apply."""
        return *common_components(), self.preset, self.backbone, self.method

    @cached_property
    def schema(self) -> dict[str, Setting]:
        """Each setting that this cell has, by dotted name, with the cell's own default."""
        declared, values = self._declarations_and_values()
        for layer in self.layers:
            for key, facts in declared_by_keys(layer).items():
                if key in declared:
                    declared[key] = replace(declared[key], **facts)
        ignored = tuple(self.method.ignores)
        try:
            return {
                key: replace(declared[key], default=declared[key].checked(key, value))
                for key, value in values.items()
                if not key.startswith(ignored)
            }
        except MwpbenchError as error:
            raise MwpbenchError(f"in {self._configs}: {error}") from None

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {key: setting.default for key, setting in self.schema.items()}

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults, changed by those of `overrides` that this cell has."""
        given = overrides.keys() & self.schema.keys()
        return self.defaults | {key: self.schema[key].checked(key, overrides[key]) for key in given}

    @cached_property
    def retired(self) -> dict[str, Any]:
        """The settings that its configs no longer have, but its ids still count."""
        cases = (case for layer in self.layers for case in layer.retired)
        names = {axis: {self.names[axis], name} for axis, name in self._known_as.items()}
        return {
            key: value
            for case in cases
            if all(names[axis].intersection(case.get(axis, names[axis])) for axis in CELL_AXES)
            for key, value in flatten(case).items()
            if key not in CELL_AXES
        }

    @cached_property
    def inherited(self) -> dict[str, list[str]]:
        """The settings whose defaults are those of its `preset`, `backbone` or `method` alone.

        Other cells of that config share them, unless it has been edited between their sweeps.
        """
        no_backbone, no_method = Component("", "", "backbone"), Component("", "", "method")
        parts = {
            "preset": replace(self, backbone=no_backbone, method=no_method),
            "backbone": replace(self, method=no_method),
            "method": replace(self, backbone=no_backbone),
        }
        left = {key: own.default for key, own in self.schema.items() if own.in_id}
        found = {}
        for axis, part in parts.items():
            values = part._declarations_and_values()[1]
            found[axis] = [key for key in left if values.get(key, ...) == left[key]]
            left = {key: value for key, value in left.items() if key not in found[axis]}
        return found

    @cached_property
    def as_published(self) -> "Cell | None":
        """The same cell at the preset of its method's paper; None if that names none."""
        preset = self.method.published_as
        return replace(self, preset=load_component("preset", preset)) if preset else None

    def _declarations_and_values(self) -> tuple[dict[str, Setting], dict[str, Any]]:
        """Apply the layers, of which later ones win, and then all their `cases`.

        A value for a setting that no class declares is a declaration too, of that value's type.
        """
        declared: dict[str, Setting] = {}
        values: dict[str, Any] = {}
        for layer in self.layers:
            own = declared_by_classes(layer)
            declared |= own
            values |= {key: setting.default for key, setting in own.items() if not setting.opt_in}
            for key, value in self._values_of(layer).items():
                if key not in declared:
                    self._check_new(key, declared)
                    declared[key] = Setting.like_value(value)
                values[key] = value
        for case in (case for layer in self.layers for case in layer.cases):
            if all(name in case.get(axis, [name]) for axis, name in self._known_as.items()):
                values |= {key: value for key, value in flatten(case).items() if key in values}
        return declared, values

    def _values_of(self, layer: Component) -> dict[str, Any]:
        """The values that a config gives this cell under `settings` and `when`."""
        values = flatten(layer.settings)
        for axis, by_name in layer.when.items():
            values |= flatten(by_name.get(self._known_as[axis], {}))
        return values

    def _check_new(self, key: str, declared: Mapping[str, Setting]) -> None:
        """Refuse a new setting among the common ones, where no backbone would ever read it."""
        common = (key for layer in common_components() for key in declared_by_classes(layer))
        sections = tuple({name.partition(".")[0] + "." for name in common})
        if key.startswith(sections) and not self.method.standalone:
            raise MwpbenchError(f"in {self._configs}: {unknown('setting', key, declared)}")

    @property
    def _known_as(self) -> dict[str, str]:
        """Its names as conditions in configs know them."""
        preset = self.preset.like or self.preset.name
        return self.names | {"dataset": self.kind or self.dataset, "preset": preset}

    @property
    def _configs(self) -> str:
        return f"the configs {self.preset.name}, {self.backbone.name} and {self.method.name}"
