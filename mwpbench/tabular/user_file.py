"""A user's file: its checksum, its size limit, and decoding its text."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import webencodings

from mwpbench.errors import MwpbenchError
from mwpbench.files import file_sha256

T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20

_NAME_ITS_ENCODING = "Name its encoding, as in --encoding cp1252 or --encoding gb18030"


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
    """Read a text file of at most `limit` bytes: UTF-8, unless a byte-order mark says UTF-16."""
    check_file(path, limit)
    return _decode(path, "utf-8", "Save it as UTF-8.")


def read_data_text(path: Path, encoding: str | None) -> str:
    """Read a file of data, to which `--encoding` applies unless it has a byte-order mark."""
    check_file(path)
    if encoding:
        _check_not_utf8(path, encoding)
    return _decode(path, encoding or "utf-8", f"{_NAME_ITS_ENCODING}, or save it as UTF-8.")


def _check_not_utf8(path: Path, encoding: str) -> None:
    """Refuse a file with two readings, as where `--encoding` was meant for another file."""
    content = path.read_bytes()
    is_utf8 = content.decode(errors="ignore").encode() == content
    if is_utf8 and not content.isascii() and not content.startswith(codecs.BOM_UTF8):
        raise MwpbenchError(
            f"{path}: it is UTF-8 text, which --encoding {encoding} would garble. Leave that out, "
            "and save as UTF-8 any other file that needs it."
        )


def _decode(path: Path, encoding: str, advice: str) -> str:
    """Decode a file strictly, and give it plain newlines."""
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    try:
        text: str = webencodings.decode(path.read_bytes(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        name = encoding if error.encoding == "charmap" else error.encoding
        raise MwpbenchError(f"{path}, line {line}: not {name} text. {advice}") from None
    if "\0" in text:  # as in a binary file, or in UTF-16 that was read as something else
        line = text.count("\n", 0, text.index("\0")) + 1
        raise MwpbenchError(f"{path}, line {line}: not {encoding} text, as it has a NUL. {advice}")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
