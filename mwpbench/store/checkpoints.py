"""Checkpoint files: a checksum, a line of JSON, and a solver's bytes. Stage results are alike."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mwpbench.errors import MwpbenchError
from mwpbench.files import staged
from mwpbench.store.documents import Document, checked

_logger = logging.getLogger(__name__)


class Progress(Document, frozen=True, kw_only=True):
    """How a task got as far as a checkpoint."""

    seconds: float  # that it took
    history: list[str]  # the lines of `history.jsonl` that it wrote


@dataclass(frozen=True)
class Checkpoint:
    content: bytes
    progress: Progress


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    header = json.dumps(checkpoint.progress.as_dict()).encode() + b"\n"
    with staged(path) as temporary, temporary.open("wb") as file:
        file.writelines([_checksum(header, checkpoint.content), header, checkpoint.content])
        file.flush()
        os.fsync(file.fileno())


def read_checkpoint(path: Path) -> Checkpoint | None:
    """Read a checkpoint; None if it is missing or damaged, so that its work is done again."""
    try:
        with path.open("rb") as file:
            checksum, header, content = file.readline(), file.readline(), file.read()
    except FileNotFoundError:
        return None
    if checksum != _checksum(header, content):
        _logger.warning("%s is damaged, so its work is done again.", path)
        return None
    return Checkpoint(content, checked(path, json.loads(header), Progress))


def read_progress(path: Path) -> Progress:
    """Read only a checkpoint's line of JSON, which is quick; an empty Progress if it is damaged."""
    with path.open("rb") as file, suppress(MwpbenchError, ValueError):
        file.readline()
        return checked(path, json.loads(file.readline()), Progress)
    return Progress(seconds=0, history=[])


def _checksum(header: bytes, content: bytes) -> bytes:
    checksum = hashlib.sha256(header)
    checksum.update(content)
    return checksum.hexdigest().encode() + b"\n"
