"""A user's file: its checksum, its size limit, and decoding its text."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mwpbench.errors import MwpbenchError
from mwpbench.files import file_sha256

T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]


@dataclass(frozen=True)
class UserFile:
    """A file's path, with its checksum from when the runs were planned."""

    path: Path
    sha256: str

    @classmethod
    def open(cls, name: str | Path) -> "UserFile":
        path = Path(name).expanduser().absolute()
        check_file(path)
        return cls(path, file_sha256(path))

    @property
    def title(self) -> str:
        return f"{self.path.name} (sha256 {self.sha256[:12]})"

    def read(self, load: Callable[[Path], T]) -> T:
        """Return `load(path)`, unless the file has changed since it was opened."""
        content = load(self.path)
        if file_sha256(self.path) != self.sha256:
            raise MwpbenchError(f"{self.path}: it changed after the runs were planned; start again")
        return content


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse what is missing, not a file, or too large, without reading it."""
    if not path.is_file():
        raise MwpbenchError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > limit:
        raise MwpbenchError(f"{path}: larger than the limit of {limit // 2**20} MiB")


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MwpbenchError(f"{path}: unpacked, it passes the limit of {MAX_FILE_BYTES >> 20} MiB")


def read_text(path: Path, *, limit: int = MAX_FILE_BYTES) -> str:
    """Decode a file in whichever known encoding it has, with plain newlines."""
    from charset_normalizer import from_bytes

    check_file(path, limit)
    matches = from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library ranks by how usual a text looks, which can put mojibake before sound UTF-8.
    best = min(matches, key=lambda m: m.encoding != "utf_8" or "\0" in str(m), default=None)
    if best is None or "\0" in (text := str(best)):
        raise MwpbenchError(f"{path}: not a text file in a known encoding; save it as UTF-8")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
