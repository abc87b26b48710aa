"""Writing files atomically, so that none is ever seen half-written; and hashing."""

import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from mwpbench.errors import naming_full_disk


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a unique temporary path; the file or folder made there then becomes `target`."""
    temporary = _temporary(target)
    try:
        with naming_full_disk(target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            temporary.replace(target)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary, ignore_errors=True)
        elif temporary.exists():
            temporary.unlink()


def _temporary(target: Path) -> Path:
    return target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")


def remove_leftovers(folder: Path) -> None:
    """Delete the temporary files of a killed process. No live process may be writing there."""
    for path in folder.glob(".*.tmp"):
        path.unlink(missing_ok=True)


def encoded(text: str) -> bytes:
    """Text as it is written to a file. It may quote a file's name that is not Unicode."""
    return text.encode(errors="backslashreplace")


def write_text(target: Path, text: str, *, durable: bool = False) -> None:
    write_bytes(target, encoded(text), durable=durable)


def write_if_changed(target: Path, content: bytes) -> None:
    """Write a file unless it has this content. Replacing one takes far longer than reading it."""
    if not target.exists() or target.read_bytes() != content:
        write_bytes(target, content)


def write_bytes(target: Path, content: bytes, *, durable: bool = False) -> None:
    """Write a file atomically. With `durable`, it is whole even after a power cut."""
    with staged(target) as temporary, temporary.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_once(target: Path, text: str) -> None:
    """Write a file durably unless it exists, so that the first of several writers wins."""
    whole = _temporary(target)
    try:
        write_text(whole, text, durable=True)
        try:
            target.hardlink_to(whole)
        except OSError:  # it is there already, or this file system has no links
            if not target.exists():
                whole.replace(target)
    finally:
        whole.unlink(missing_ok=True)


def write_json(target: Path, document: object) -> None:
    write_text(target, json_text(document))


def json_text(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def json_line(record: object) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(document: object) -> str:
    """A short hash of any JSON value, the same on every machine and whatever its key order."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def state_of_code(package: str, *libraries: str) -> str:
    """A hash of when each of a loaded package's files was saved, and of these libraries' versions.

    What is cached under it is made again after any edit or upgrade.
    """
    from importlib import metadata

    first = Path(str(sys.modules[package].__file__))
    files = sorted(first.parent.rglob("*.py")) if first.stem == "__init__" else [first]
    saved = [[str(file), file.stat().st_mtime_ns] for file in files]
    return digest([saved, *map(metadata.version, libraries)])
