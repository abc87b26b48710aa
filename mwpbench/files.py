"""Writing files so that a reader sees either all of one or none of it, and hashing."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a unique temporary path; the file or folder made there then becomes `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(target)
    try:
        yield temporary
        temporary.replace(target)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary, ignore_errors=True)
        else:
            temporary.unlink(missing_ok=True)


def _temporary(target: Path) -> Path:
    return target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")


def remove_leftovers(folder: Path) -> None:
    """What a killed process was writing. No live one may be writing there."""
    for path in folder.glob(".*.tmp"):
        path.unlink(missing_ok=True)


def write_text(target: Path, text: str, *, durable: bool = False) -> None:
    content = text.encode(errors="backslashreplace")  # a file's name may not be Unicode
    write_bytes(target, content, durable=durable)


def write_bytes(target: Path, content: bytes, *, durable: bool = False) -> None:
    """With `durable`, the file is whole even after a power cut."""
    with staged(target) as temporary, temporary.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_once(target: Path, text: str) -> None:
    """Durably, and never over what another process has written there."""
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
