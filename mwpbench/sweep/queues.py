"""The runs that live sweeps on this machine have yet to finish."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mwpbench.files import write_json
from mwpbench.locks import holding, is_held

_QUEUES = ".queues"


@contextmanager
def queue(out: Path, run_ids: list[str]) -> Iterator[Callable[[], bool]]:
    """While this lasts, the runs count as queued. It yields a test of whether they still are."""
    listing = out / _QUEUES / f"{uuid.uuid4().hex}.json"
    write_json(listing, run_ids)
    try:
        with holding(listing.with_suffix(".lock")):
            yield listing.exists
    finally:
        listing.unlink(missing_ok=True)
        listing.with_suffix(".lock").unlink(missing_ok=True)


def live_locks(out: Path) -> list[Path]:
    return [lock for lock in (out / _QUEUES).glob("*.lock") if is_held(lock)]


def queued(out: Path) -> set[str]:
    waiting: set[str] = set()
    for lock in live_locks(out):
        with suppress(FileNotFoundError):  # that sweep has just ended
            waiting.update(json.loads(lock.with_suffix(".json").read_bytes()))
    return waiting


def withdraw(out: Path) -> None:
    for listing in (out / _QUEUES).glob("*.json"):
        listing.unlink(missing_ok=True)
