"""Reading Python modules without importing them: where they are, what they say and import."""

import ast
import hashlib
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.files import digest

_HAS_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Module:
    """A module's source, as it was when it was read."""

    name: str
    path: Path
    content: bytes
    modified: float  # the file's time

    @classmethod
    def read(cls, name: str, path: Path) -> "Module":
        return cls(name, path, path.read_bytes(), path.stat().st_mtime)

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    @property
    def checksum(self) -> str:
        """A hash of its bytes, which is quick."""
        return hashlib.sha256(self.content).hexdigest()[:12]

    @cached_property
    def digest(self) -> str:
        """A hash of its code, blind to comments, docstrings, layout and Python's version."""
        return digest(_outline(self._tree()))

    @cached_property
    def imports(self) -> list[str]:
        """The names that it may import as modules, wherever in the file."""
        return list(self._imports())

    @property
    def changes_import_path(self) -> bool:
        """Whether it uses `sys.path`, so that its imports can be found only once it has run."""
        attributes = (node for node in ast.walk(self._tree()) if isinstance(node, ast.Attribute))
        return "sys.path" in self.imports or any(
            ast.unparse(node) == "sys.path" for node in attributes
        )

    def _imports(self) -> Iterator[str]:
        package = self.name if self.is_package else self.name.rpartition(".")[0]
        for node in ast.walk(self._tree()):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parents = package.split(".") if node.level else []
                above = parents[: len(parents) + 1 - node.level]
                source = ".".join(filter(None, [*above, node.module]))
                yield from (f"{source}.{alias.name}" for alias in node.names)

    def _tree(self) -> ast.Module:
        try:
            return ast.parse(self.content)
        except (RecursionError, SyntaxError, ValueError) as error:
            line = f", line {error.lineno}" if isinstance(error, SyntaxError) else ""
            cause = error.msg if isinstance(error, SyntaxError) else error
            raise MwpbenchError(f"{self.path}{line}: it is not valid Python: {cause}") from None


def _outline(node: Any) -> Any:
    """A syntax tree as JSON. Empty fields are left out, as each Python adds some."""
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = dict(ast.iter_fields(node))
    if isinstance(node, _HAS_DOCSTRING) and ast.get_docstring(node) is not None:
        fields["body"] = fields["body"][1:]
    outlined = {name: _outline(value) for name, value in fields.items() if value not in (None, [])}
    return [type(node).__name__, outlined]


def top_level_place(name: str) -> Path | None:
    """The folder that holds a top-level module or package; None if there is none in Python."""
    try:
        spec = PathFinder.find_spec(name) or importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).parent
    return Path(spec.origin).parent if spec and spec.origin and spec.has_location else None


def source_file(place: Path, name: str) -> Path | None:
    """The file of a module, within the folder that holds its top-level package."""
    path = place.joinpath(*name.split("."))
    files = path / "__init__.py", path.with_name(f"{path.name}.py")
    return next(filter(Path.is_file, files), None)
