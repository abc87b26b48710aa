"""Files and folders in the cache, checked against a checksum and made again if damaged."""

import hashlib
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from mwpbench.data.sources import cache_folder
from mwpbench.files import file_sha256, staged, write_text
from mwpbench.locks import holding

_logger = logging.getLogger(__name__)


def cached(entry: Path, write: Callable[[Path], None], *, trust_unchecked: bool = False) -> Path:
    """Return `entry`, after having `write` make it unless it is there and intact.

    Args:
        write: Makes the file or folder at a temporary path, which then becomes `entry`.
        trust_unchecked: Keep an entry that has no checksum yet, as one that is costly to make.
    """
    checksum_file = cache_folder() / "checksums" / entry.name
    if _is_intact(entry, checksum_file):
        return entry
    with holding(checksum_file.with_name(f".{entry.name}.lock")):
        if _is_intact(entry, checksum_file):  # another process has just made it
            return entry
        if checksum_file.exists() and entry.exists():
            _logger.warning("%s is damaged, so it is made again.", entry)
        if not (trust_unchecked and entry.exists() and not checksum_file.exists()):
            with staged(entry) as temporary:
                write(temporary)
                if entry.is_dir():
                    shutil.rmtree(entry)
                entry.unlink(missing_ok=True)
        write_text(checksum_file, _checksum(entry))
    return entry


def _is_intact(entry: Path, checksum_file: Path) -> bool:
    try:
        return entry.exists() and checksum_file.read_bytes() == _checksum(entry).encode()
    except FileNotFoundError:
        return False


def _checksum(entry: Path) -> str:
    """Hash a file or folder, ignoring what `datasets` or a file browser adds to a folder."""
    files = sorted(entry.rglob("[!.]*")) if entry.is_dir() else [entry]
    hashes = (
        f"{file.relative_to(entry)} {file_sha256(file)}\n"
        for file in files
        if file.is_file() and not file.name.startswith("cache-")
    )
    return hashlib.sha256("".join(hashes).encode()).hexdigest()
