"""Reading `key=value` and `key=a,b,c` from a command line."""

import itertools
import json
import os
import re
from collections.abc import Iterable
from typing import Any

from mwpbench.errors import MwpbenchError, excerpt

MAX_RUNS = 100_000
_WORDS = {"true": True, "false": False, "null": None}

# The settings whose value is the name of something known, or else a path.
NAMES_OR_PATHS = ("model.pretrained", "method.model", "method.prompt")
# Hydra's grammar wants quotes around spaces, brackets and non-ASCII letters, which paths and
# names are full of, so these keys do without it.
_VERBATIM = (
    "dataset",
    "preset",
    "backbone",
    "method",
    "dataset.train_file",
    "dataset.columns",
    "dataset.encoding",
    "method.knowledge",
    "method.constants",
    "method.url",
    *NAMES_OR_PATHS,
)


def parse_overrides(arguments: Iterable[str]) -> dict[str, list[Any]]:
    """Read `key=a,b` arguments as lists of values by key. Hydra's `range(5)` works too."""
    axes: dict[str, list[Any]] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if key.startswith(("+", "~")):
            raise MwpbenchError(
                f"{excerpt(argument)}: settings can be changed, not added or removed"
            )
        if not (key and equals and text):
            raise MwpbenchError(f"{excerpt(argument)} is not of the form key=value")
        if key in axes:
            raise MwpbenchError(f"{key} is given twice; for several values write {key}=a,b")
        axes[key] = _verbatim(text) if key in _VERBATIM else _hydra_values(argument, text)
    return axes


def parse_cluster_options(arguments: Iterable[str]) -> tuple[dict[str, Any], list[str]]:
    """Split arguments into those that start with `cluster.`, as a nested mapping, and the rest."""
    options: dict[str, Any] = {}
    others = []
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if not (key.startswith("cluster.") and equals and text):
            others.append(argument)
            continue
        *groups, name = key.split(".")[1:]
        level = options
        for group in groups:
            level = level.setdefault(group, {}) if isinstance(level, dict) else level
        if not isinstance(level, dict) or name in level:
            raise MwpbenchError(f"{key} is given twice")
        level[name] = (
            int(text) if re.fullmatch(r"[1-9]\d{0,17}|0", text) else _WORDS.get(text, text)
        )
    return options, others


def _verbatim(text: str) -> list[Any]:
    parts = [text] if os.access(text, os.F_OK) else text.split(",")
    return [None if part == "null" else part.strip().strip("'\"") for part in parts]


def _hydra_values(argument: str, text: str) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import QuotedString
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        if not override.is_sweep_override():
            return [override.value()]
        values = list(itertools.islice(override.sweep_iterator(), MAX_RUNS + 1))
    except (HydraException, RecursionError, ValueError):
        raise MwpbenchError(
            f"cannot read the value in {excerpt(argument)}; write key=1, key=1,2 or key=range(3)"
        ) from None
    return [value.text if isinstance(value, QuotedString) else value for value in values]


def as_typed(value: Any) -> str:
    """A setting's value as it would be typed after `key=`."""
    return value if isinstance(value, str) else json.dumps(value)
