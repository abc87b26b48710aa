"""Reading and writing stored documents, each checked against its model and its format version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec

from mwpbench.errors import MwpbenchError
from mwpbench.files import json_line, write_text

T = TypeVar("T")

FORMAT = 2

# Brings a document of format 1 to today's. Most are the same in both, and need none.
Migration: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]


class Model(msgspec.Struct, frozen=True, omit_defaults=True):
    """A stored object. Its fields are its schema, and those at their default are not written."""

    def as_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, enc_hook=lambda scalar: scalar.item())  # NumPy's


class Document(Model, frozen=True, kw_only=True):
    """A stored object that says which format version it has."""

    format: int = msgspec.field(default_factory=lambda: FORMAT)  # a factory, so it is written


def write_document(path: Path, document: Document, *, durable: bool = False) -> None:
    write_text(path, json_line(document.as_dict()), durable=durable)


def read_document(path: Path, model: type[T], migrate: Migration | None = None) -> T:
    return checked(path, read_json(path), model, migrate)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise damaged(path, "it is missing") from None
    except (RecursionError, ValueError):
        raise damaged(path, "it is not JSON") from None


def checked(path: Path, content: Any, model: type[T], migrate: Migration | None = None) -> T:
    """Convert what was read from `path` to its model, or say what is wrong with it."""
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise damaged(path, "it has no format version")
    if content["format"] > FORMAT:
        raise MwpbenchError(f"{path} has format {content['format']}: upgrade mwpbench to read it")
    if migrate and content["format"] < FORMAT:
        try:
            content = migrate(content) | {"format": FORMAT}
        except KeyError as error:
            raise damaged(path, f"it has no `{error.args[0]}`") from None
        except (AttributeError, TypeError, ValueError):
            raise damaged(path, "it is not a run's record") from None
    try:
        return msgspec.convert(content, model)
    except msgspec.ValidationError as error:
        raise damaged(path, str(error).replace("`$.", "`")) from None


def damaged(path: Path, cause: str) -> MwpbenchError:
    return MwpbenchError(
        f"{path} is damaged: {cause}. Restore it, or delete its run and sweep again."
    )
