"""Lists of the tasks that local launchers and their workers have yet to finish.

A list is live while its process holds its lock. Deleting it tells that process to stop.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mwpbench.files import write_json
from mwpbench.locks import holding, is_held

_QUEUES = ".queues"


@contextmanager
def queue(out: Path, task_ids: list[str]) -> Iterator[Path]:
    """List these tasks as queued for as long as the context lasts; yield the list's file."""
    listing = out / _QUEUES / f"{uuid.uuid4().hex}.json"
    try:
        with holding(listing.with_suffix(".lock")):
            write_json(listing, task_ids)
            yield listing
    finally:
        listing.unlink(missing_ok=True)
        listing.with_suffix(".lock").unlink(missing_ok=True)


def live_locks(out: Path) -> list[Path]:
    return [lock for lock in (out / _QUEUES).glob("*.lock") if is_held(lock)]


def queued(out: Path) -> set[str]:
    """The ids in all the live lists."""
    waiting: set[str] = set()
    for lock in live_locks(out):
        with suppress(FileNotFoundError):  # that process is just starting or ending
            waiting.update(json.loads(lock.with_suffix(".json").read_bytes()))
    return waiting


def withdraw(out: Path) -> None:
    """Tell every launcher and worker of this sweep to stop."""
    for listing in (out / _QUEUES).glob("*.json"):
        listing.unlink(missing_ok=True)
