"""Grid files: YAML that gives each key a value or a list of values."""

from pathlib import Path
from typing import Any

import yaml

from mwpbench.config.components import flatten
from mwpbench.config.search import canonical_name, config_files
from mwpbench.data.decoding import read_text
from mwpbench.errors import MwpbenchError
from mwpbench.runs.spec import KNOWLEDGE, TRAIN_FILE

Axes = dict[str, list[Any]]

_MAX_BYTES = 2**20
_MAX_DEPTH = 20


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, of which YAML would keep the last without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def grid_path(grid: str | Path) -> Path:
    """The file that `grid` is or names."""
    path = Path(grid).expanduser()
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return config_files("grid")[canonical_name("grid", str(grid))]


def read_grid(path: Path) -> list[Axes]:
    """A mapping is one block, whose runs are the product of its axes; a list joins several."""
    content = _parse(path)
    blocks = content if isinstance(content, list) else [content]
    if not blocks or not all(isinstance(block, dict) and block for block in blocks):
        raise MwpbenchError(f"{path}: a grid maps keys to values, as in `seed: [0, 1]`")
    return [
        {key: _axis(path, key, value) for key, value in flatten(block).items()} for block in blocks
    ]


def _parse(path: Path) -> Any:
    text = read_text(path, limit=_MAX_BYTES)
    try:
        _check_shape(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MwpbenchError(f"{path}{line}: {error.problem}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise MwpbenchError(f"{path}: cannot be read as a grid: {error}") from None


def _check_shape(text: str) -> None:
    """Aliases of things that hold aliases can stand for more than memory holds."""
    inside: list[str | None] = []  # the anchor, if any, of each open list or mapping
    hold_aliases: set[str | None] = set()
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            inside.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            inside.pop()
        alias = event.anchor if isinstance(event, yaml.AliasEvent) else None
        hold_aliases.update(inside if alias else [])
        if len(inside) > _MAX_DEPTH or (alias and alias in hold_aliases):
            raise ValueError("it is nested too deeply")


def _axis(path: Path, key: str, value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    if key == TRAIN_FILE:  # relative to the grid file, so that the two can move together
        return [path.parent / Path(v).expanduser() if isinstance(v, str) else v for v in values]
    if key == KNOWLEDGE:  # likewise, but it may be a name
        return [path.parent / Path(v).expanduser() if _is_path(v) else v for v in values]
    if isinstance(value, str) and "," in value:  # written as on the command line
        try:
            return list(yaml.safe_load(f"[{value}]"))
        except (RecursionError, ValueError, yaml.YAMLError):
            return values
    return values


def _is_path(value: Any) -> bool:
    return isinstance(value, str) and ("." in value or "/" in value)
