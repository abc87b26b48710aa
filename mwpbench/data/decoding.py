"""A user's file: which one it was, and its text, whichever encoding it was saved in."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mwpbench.errors import MwpbenchError
from mwpbench.files import file_sha256

T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class UserFile:
    """A file as it was when the runs were planned."""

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

    def read(self, reader: Callable[[Path], T]) -> T:
        content = reader(self.path)
        if file_sha256(self.path) != self.sha256:
            raise MwpbenchError(f"{self.path}: it changed after the runs were planned; start again")
        return content


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse what is missing, not a file, or too large, without reading it."""
    if not path.is_file():
        raise MwpbenchError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > limit:
        raise MwpbenchError(f"{path}: larger than the limit of {limit // 2**20} MiB")


def read_text(path: Path, *, legacy: str = "cp1252", limit: int = MAX_FILE_BYTES) -> str:
    """The text, with plain newlines. What is not Unicode is read in the `legacy` encoding."""
    check_file(path, limit)
    raw = path.read_bytes()
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS if raw.startswith(mark)]
    if not marked and b"\0" in raw[:2]:
        marked = ["utf-16-be" if raw[0] == 0 else "utf-16-le"]
    for encoding in marked[:1] or ["utf-8", legacy]:
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return (
                text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
            )
    raise MwpbenchError(f"{path}: not a text file in a known encoding; save it as UTF-8")
