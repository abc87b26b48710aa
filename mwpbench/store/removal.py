"""Taking runs out of a sweep. They are moved to its `removed/`, which opens as a sweep too."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from mwpbench.errors import MwpbenchError
from mwpbench.locks import is_held
from mwpbench.store.folders import RECORDS, RunFolder

REMOVED = "removed"


def take_out(out: Path, run_ids: Iterable[str]) -> None:
    """Move these runs' folders and compact records aside; none, if one is being worked on."""
    folders = [RunFolder.of(out, run_id) for run_id in run_ids]
    for folder in folders:
        if is_held(folder.lock):
            raise MwpbenchError(f"{folder.path} is running: stop it first, with `mwpbench cancel`")
    for folder in folders:
        run_id = folder.path.name
        if folder.path.exists():
            aside = RunFolder.of(out / REMOVED, run_id).path
            shutil.rmtree(aside, ignore_errors=True)
            aside.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder.path, aside)
        take_out_record(out / RECORDS / f"{run_id}.json", out)


def take_out_record(path: Path, out: Path) -> None:
    """Move a compact record aside, if there is one, with a copy of the lists of problems."""
    if not path.exists():
        return
    aside = out / REMOVED / RECORDS
    (aside / "problems").mkdir(parents=True, exist_ok=True)
    for problems in path.parent.glob("problems/*.json"):
        if not (aside / "problems" / problems.name).exists():
            shutil.copy(problems, aside / "problems")
    shutil.move(path, aside / path.name)
