"""The state of each run in a sweep's folder, read from the disk alone."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from mwpbench.files import write_json
from mwpbench.runs.folder import RECORDS, RunFolder, compact_files, is_finished_record, run_folders

STATES = ("done", "running", "queued", "failed", "missing")
_QUEUES = ".queues"


@dataclass(frozen=True)
class Failure:
    id: str
    cause: str
    log: Path


@dataclass(frozen=True, kw_only=True)
class Status:
    """How many runs are in each state. `missing` ones were planned, but nothing is at them now."""

    done: int
    running: int
    queued: int
    failed: int
    missing: int
    failures: tuple[Failure, ...]


def sweep_status(out: str | Path) -> Status:
    """The state of every run that was ever planned in the folder `out`."""
    ids = {folder.path.name for folder in run_folders(Path(out))}
    ids |= {path.stem for path in compact_files(Path(out))}
    return status_of(Path(out), (RunFolder.of(Path(out), run) for run in sorted(ids)))


def is_done(out: Path, run_id: str) -> bool:
    """By its own folder, or by a compact record that the sweep has."""
    return RunFolder.of(out, run_id).done or is_finished_record(out / RECORDS / f"{run_id}.json")


def status_of(out: Path, folders: Iterable[RunFolder]) -> Status:
    waiting = _queued(out)
    counts: Counter[str] = Counter()
    failures = []
    for folder in folders:
        if not folder.done and is_held(folder.lock):
            counts["running"] += 1
        elif is_done(out, folder.path.name):  # perhaps only since the line above
            counts["done"] += 1
        elif (cause := folder.read_failure()) is not None:
            counts["failed"] += 1
            failures.append(Failure(folder.path.name, cause, folder.log))
        else:
            counts["queued" if folder.path.name in waiting else "missing"] += 1
    return Status(**{state: counts[state] for state in STATES}, failures=tuple(failures))


def is_held(lock: Path) -> bool:
    """A lock dies with its process, so this tells live work from what was cut off."""
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # someone else's folder, or a read-only one
        return False


@contextmanager
def queue(out: Path, run_ids: list[str]) -> Iterator[None]:
    """While this lasts, those of the runs that have not started count as queued."""
    listing = out / _QUEUES / f"{uuid.uuid4().hex}.json"
    write_json(listing, run_ids)
    try:
        with FileLock(listing.with_suffix(".lock")):
            yield
    finally:
        listing.unlink(missing_ok=True)
        listing.with_suffix(".lock").unlink(missing_ok=True)


def _queued(out: Path) -> set[str]:
    waiting: set[str] = set()
    for listing in (out / _QUEUES).glob("*.json"):
        if is_held(listing.with_suffix(".lock")):
            with suppress(FileNotFoundError):  # that sweep has just ended
                waiting.update(json.loads(listing.read_bytes()))
    return waiting
