"""Reading a user's YAML file: a grid or a cluster's profile."""

from pathlib import Path
from typing import Any

import yaml

from mwpbench.config.discovery import canonical_name, config_files
from mwpbench.errors import MwpbenchError
from mwpbench.tabular.user_file import read_text

_MAX_BYTES = 2**20
_MAX_DEPTH = 20


class _Loader(yaml.SafeLoader):
    """A YAML loader that refuses a key given twice, where PyYAML would keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Read an integer, but keep a time such as 12:00:00 as text: YAML makes it 43,200."""
        return node.value if ":" in node.value else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)


def config_path(group: str, given: str | Path) -> Path:
    """The file of a config that is given by its path, or by its name in this group."""
    path = Path(given).expanduser()
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return config_files(group)[canonical_name(group, str(given))]


def read_yaml(path: Path, kind: str) -> Any:
    text = read_text(path, limit=_MAX_BYTES)
    try:
        _check_shape(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MwpbenchError(f"{path}{line}: {error.problem}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise MwpbenchError(f"{path}: cannot be read as a {kind}: {error}") from None


def _check_shape(text: str) -> None:
    """Refuse deep nesting and nested aliases, which can expand to more than memory holds."""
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
