"""Checkpoints and finished stages: a solver's bytes under a line of JSON, with a checksum."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from mwpbench.files import staged
from mwpbench.runs.format import FORMAT, checked

_logger = logging.getLogger(__name__)
_HEADER = {"seconds": int | float, "history": [str]}


@dataclass(frozen=True)
class Sealed:
    """With the time that it took to get this far, and the lines of history written meanwhile."""

    content: bytes
    seconds: float
    history: list[str]


def write_sealed(path: Path, sealed: Sealed) -> None:
    about = {"format": FORMAT, "seconds": sealed.seconds, "history": sealed.history}
    header = json.dumps(about).encode() + b"\n"
    with staged(path) as temporary, temporary.open("wb") as file:
        file.writelines([_checksum(header, sealed.content), header, sealed.content])
        file.flush()
        os.fsync(file.fileno())


def read_sealed(path: Path) -> Sealed | None:
    """None if there is none or it is not whole: its work is then done again, to the same effect."""
    try:
        with path.open("rb") as file:
            checksum, header, content = file.readline(), file.readline(), file.read()
    except FileNotFoundError:
        return None
    if checksum != _checksum(header, content):
        _logger.warning("%s is not whole, so its work is done again.", path)
        return None
    about = checked(path, json.loads(header), _HEADER)
    return Sealed(content, about["seconds"], about["history"])


def _checksum(header: bytes, content: bytes) -> bytes:
    checksum = hashlib.sha256(header)
    checksum.update(content)
    return checksum.hexdigest().encode() + b"\n"
