"""Writing a report's files, overwriting only those that an earlier report wrote."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias

from mwpbench.errors import MwpbenchError
from mwpbench.files import encoded, write_if_changed
from mwpbench.report.plotting import SOFTWARE

Files: TypeAlias = dict[str, str | bytes]

MARK = "Written by `mwpbench report`, which overwrites this file."
_HEADER_COMPARED = 24  # characters of a CSV file, as later columns may come and go
_BYTES_READ = 128


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write a report's files; or none, if one would replace a file that no report wrote."""
    for name, content in files.items():
        if (folder / name).exists() and not _is_generated(folder / name, content):
            raise MwpbenchError(
                f"{folder / name} was not written by mwpbench, so it is left as it is; "
                "move it, or write the report elsewhere"
            )
    for name, content in files.items():
        write_if_changed(folder / name, content if isinstance(content, bytes) else encoded(content))


def remove_other_pages(folder: Path, names: Collection[str]) -> None:
    """Delete the pages and figures that an earlier report wrote, and that are not among these."""
    for path in (
        *folder.glob("*.md"),
        *folder.glob("cells/*.md"),
        *folder.glob("figures/*.p[nd][gf]"),
    ):
        name = path.relative_to(folder).as_posix().replace(".pdf", ".png")
        if name not in names and _is_generated(path, ""):
            path.unlink()


def _is_generated(path: Path, new: str | bytes) -> bool:
    """Whether a report wrote this file. A CSV file has no room for a mark, but starts as `new`."""
    if path.suffix == ".pdf":
        return SOFTWARE.encode() in path.read_bytes()
    with path.open("rb") as file:
        start = file.read(_BYTES_READ).decode("utf-8-sig", errors="replace")
    if path.suffix == ".png":
        return SOFTWARE in start
    if path.suffix == ".csv":
        return start.startswith(str(new).lstrip("\ufeff").partition("\n")[0][:_HEADER_COMPARED])
    return MARK in start
