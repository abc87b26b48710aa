"""The settings of one dataset, preset, backbone and method, with overrides checked and applied."""

import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mwpbench.config.components import NO_BACKBONE, Component, flatten, load_base, load_component
from mwpbench.errors import MwpbenchError, excerpt, unknown

# Settings that the harness acts on. A config with one of the last three gets parses, a knowledge
# base, or (at "annotations") the equations, whereupon an answer-only method is ranked apart.
TRAIN_FILE = "dataset.train_file"
TRAIN_SHARE = "dataset.train_share"
TUNED = "tuning_trials"
PARSER = "parser"
KNOWLEDGE = "method.knowledge"
PRETRAIN = "method.pretrain"
# Those of a method that prompts a model: the model, its server, the training examples in a prompt,
# and the requests for each problem.
MODEL, SERVER, SHOTS, SAMPLES = (f"method.{key}" for key in ("model", "url", "shots", "samples"))
_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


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
        return load_base(), self.preset, self.backbone, self.method

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Every setting that this cell has, by dotted name. Later layers win, and `cases` last."""
        settings: dict[str, Any] = {}
        names = self.names | {"dataset": self.kind or self.dataset}
        names["preset"] = self.preset.like or self.preset.name
        for layer in self.layers:
            settings |= flatten(layer.settings)
            for axis, cases in layer.when.items():
                settings |= flatten(cases.get(names[axis], {}))
        for case in (case for layer in self.layers for case in layer.cases):
            if all(name in case.get(axis, [name]) for axis, name in names.items()):
                settings |= {key: value for key, value in flatten(case).items() if key in settings}
        ignored = tuple(self.method.ignores)
        return {key: value for key, value in settings.items() if not key.startswith(ignored)}

    @cached_property
    def neutral(self) -> dict[str, Any]:
        """Values at which a setting changes nothing, and so is left out of the run id."""
        return {
            key: value for layer in self.layers for key, value in flatten(layer.neutral).items()
        }

    @cached_property
    def not_in_id(self) -> set[str]:
        """The settings that say where things are or how the machine is used, not what results."""
        return {key for layer in self.layers for key in layer.not_in_id}

    @cached_property
    def pins(self) -> dict[str, str]:
        """The settings that name a model or a file, each with the function that pins it."""
        named = {key: target for layer in self.layers for key, target in layer.pins.items()}
        return {key: target for key, target in named.items() if key in self.defaults}

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults, changed by those of `overrides` that this cell has."""
        settings = dict(self.defaults)
        for key in overrides.keys() & settings.keys():
            settings[key] = typed(key, overrides[key], like=settings[key])
            for layer in self.layers:
                check_limits(key, settings[key], layer.limits.get(key, {}))
        return settings


def typed(key: str, value: Any, *, like: Any) -> Any:
    """Convert a setting to the type of `like`, or refuse it. `1` and `1.0` must make one run."""
    if like is None:
        return value
    if type(like) is str and isinstance(value, Path):
        return str(value)
    if type(like) is float and type(value) in (int, str):
        # YAML reads 1e-3 as text.
        with contextlib.suppress(OverflowError, ValueError):
            value = float(value)
    if type(value) is not type(like) or (type(value) is float and not math.isfinite(value)):
        wanted = _TYPE_NAMES.get(type(like), f"a {type(like).__name__}")
        raise MwpbenchError(f"{key} should be {wanted}, not {excerpt(value)}")
    return value


def check_limits(key: str, value: Any, limits: Mapping[str, Any]) -> None:
    """Refuse a value outside the `choices`, `pattern`, `min` or `max` of `limits`."""
    if "choices" in limits and value not in limits["choices"]:
        raise unknown(key, str(value), map(str, limits["choices"]))
    if "pattern" in limits and not re.fullmatch(limits["pattern"], str(value)):
        like = limits.get("like", limits["pattern"])
        raise MwpbenchError(f"{key} should be {like}, not {excerpt(value)}")
    if "min" in limits and value < limits["min"]:
        raise MwpbenchError(f"{key} should be at least {limits['min']}, not {excerpt(value)}")
    if "max" in limits and value > limits["max"]:
        raise MwpbenchError(f"{key} should be at most {limits['max']}, not {excerpt(value)}")
