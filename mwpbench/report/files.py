"""Writing a report's files, overwriting only those that an earlier report wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from mwpbench.errors import MwpbenchError
from mwpbench.files import write_bytes, write_text
from mwpbench.report.plotting import SOFTWARE

Files: TypeAlias = dict[str, str | bytes]

MARK = "Written by `mwpbench report`, which overwrites this file."
_CSV_STARTS = ("dataset,preset,backbone,method,", "source,target,probability,in_base,", "word,add,")
_BYTES_READ = 128


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write a report's files; or none, if one would replace a file that no report wrote."""
    for name in files:
        if (folder / name).exists() and not _is_generated(folder / name):
            raise MwpbenchError(
                f"{folder / name} was not written by mwpbench, so it is left as it is; "
                "move it, or write the report elsewhere"
            )
    for name, content in files.items():
        if isinstance(content, bytes):
            write_bytes(folder / name, content)
        else:
            write_text(folder / name, content)


def _is_generated(path: Path) -> bool:
    if path.suffix == ".pdf":
        return SOFTWARE.encode() in path.read_bytes()
    with path.open("rb") as file:
        start = file.read(_BYTES_READ).decode("utf-8-sig", errors="replace")
    if path.suffix == ".png":
        return SOFTWARE in start
    return start.startswith(_CSV_STARTS) if path.suffix == ".csv" else MARK in start
