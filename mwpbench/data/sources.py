"""Pinned public files: fetched once, checked against their hash, and cached."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import platformdirs

from mwpbench.errors import MwpbenchError
from mwpbench.files import file_sha256, staged

ORIGIN = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Source:
    """A file at one commit of a GitHub repository. `pin` is `sha256:…` or `git-blob:…`."""

    repository: str
    commit: str
    path: str
    pin: str

    @property
    def url(self) -> str:
        return f"{ORIGIN}/{self.repository}/{self.commit}/{self.path}"

    @property
    def mirror_path(self) -> str:
        return f"{self.repository}/{self.path}"

    def matches(self, file: Path) -> bool:
        """Whether a file has the pinned checksum."""
        if self.pin.startswith("git-blob:"):
            blob = b"blob %d\0" % file.stat().st_size + file.read_bytes()
            return self.pin == f"git-blob:{hashlib.sha1(blob, usedforsecurity=False).hexdigest()}"
        return self.pin == f"sha256:{file_sha256(file)}"


class FetchError(MwpbenchError):
    """A file could not be downloaded or copied."""


def cache_folder() -> Path:
    if chosen := os.environ.get("MWPBENCH_CACHE"):
        return Path(chosen).expanduser().resolve()
    return platformdirs.user_cache_path("mwpbench")


def fetch(source: Source) -> Path:
    """Download a file unless it is cached intact, and return its path. A failure leaves nothing."""
    cached = cache_folder() / "files" / source.mirror_path
    if cached.is_file() and source.matches(cached):
        return cached
    mirror = os.environ.get("MWPBENCH_MIRROR", "").rstrip("/")
    location = f"{mirror}/{source.mirror_path}" if mirror else source.url
    with staged(cached) as temporary:
        try:
            _transfer(location, temporary)
        except OSError as error:  # the errors of `requests` are among these
            raise _failure(source, location, _cause(error)) from None
        if not source.matches(temporary):
            cause = f"it is cut short or changed (its checksum is not {source.pin})"
            raise _failure(source, location, cause)
    return cached


def _transfer(location: str, target: Path) -> None:
    address = urlsplit(location)
    if address.scheme in ("http", "https"):
        import pooch

        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(location, str(target), None)
    else:
        path = url2pathname(address.path) if address.scheme == "file" else location
        shutil.copyfile(Path(path).expanduser(), target)


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or f"the connection failed ({type(error).__name__})"


def _failure(source: Source, location: str, cause: str) -> FetchError:
    return FetchError(
        f"cannot get {location}: {cause}.\n"
        f"To use a mirror, save {source.url} as <folder>/{source.mirror_path} "
        "and set MWPBENCH_MIRROR to that folder or to its URL."
    )
