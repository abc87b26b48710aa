"""A user's file: which one it was, and its text, whichever encoding it was saved in."""

import codecs
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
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


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MwpbenchError(f"{path}: unpacked, it passes the limit of {MAX_FILE_BYTES >> 20} MiB")


def read_text(path: Path, *, legacy: str | None = "cp1252", limit: int = MAX_FILE_BYTES) -> str:
    """The text, with plain newlines. What is not Unicode is read in the `legacy` encoding.

    Without one, that is GB18030 or Windows-1252, whichever it looks like.
    """
    check_file(path, limit)
    raw = path.read_bytes()
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS if raw.startswith(mark)]
    if not marked and b"\0" in raw[:2]:
        marked = ["utf-16-be" if raw[0] == 0 else "utf-16-le"]
    encodings: Sequence[str | None] = marked[:1] if marked else ("utf-8", legacy)
    for encoding in encodings:
        try:
            text = raw.decode(encoding or _likeliest_legacy(raw))
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return (
                text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
            )
    raise MwpbenchError(f"{path}: not a text file in a known encoding; save it as UTF-8")


def legacy_encoding(language: str) -> str:
    """What a file in this language is most likely in, if it is not Unicode."""
    return "gb18030" if language == "zh" else "cp1252"


def _likeliest_legacy(raw: bytes) -> str:
    """Chinese has long runs of high bytes, where Western text has one here and there."""
    runs = [len(run[0]) for run in islice(re.finditer(rb"[\x80-\xff]+", raw), 10_000)]
    return legacy_encoding("zh" if sum(runs) >= 1.8 * len(runs) else "en")
