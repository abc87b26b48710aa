"""Search spaces for tuning: YAML that gives each setting a list of choices or a range."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from mwpbench.config.yaml_file import read_yaml
from mwpbench.errors import MwpbenchError
from mwpbench.run_settings import CELL_AXES

_PROTOCOL = (*CELL_AXES, "fold", "seed", "validate")


class Range(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The numbers from `low` to `high`; with `log`, each factor is as likely as any other."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low <= self.high < math.inf:
            raise ValueError("it needs low ≤ high, and under log a low above 0")


Space: TypeAlias = dict[str, Range | list[Any]]


def read_space(path: Path) -> Space:
    content = read_yaml(path, "search space")
    if not (content and isinstance(content, dict)):
        raise MwpbenchError(f"{path}: a space maps settings to choices, as in `key: [1, 2]`")
    space: Space = {}
    for key, value in _entries(content):
        if key in _PROTOCOL or key.startswith("dataset.") or key in space:
            raise MwpbenchError(
                f"{path}: {key} {'is given twice' if key in space else 'cannot be tuned'}"
            )
        try:
            is_list = isinstance(value, list) and value
            space[key] = value if is_list else msgspec.convert(value, Range, strict=False)
        except msgspec.ValidationError as error:
            wanted = "a list of choices, or a range such as {low: 0.1, high: 0.5}"
            raise MwpbenchError(f"{path}: {key} should be {wanted}: {error}") from None
    return space


def _entries(nested: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if value and isinstance(value, dict) and not {"low", "high"} & value.keys():
            yield from _entries(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
