"""Taking a cell out of a sweep: the function behind `mwpbench remove`."""

from collections.abc import Callable
from pathlib import Path

from mwpbench.api.report import update_report
from mwpbench.errors import MwpbenchError
from mwpbench.executors.status import status_of
from mwpbench.results.collect import collect
from mwpbench.results.finding import Scope, find_cell, sweep_and_cell
from mwpbench.store.folders import RunFolder
from mwpbench.store.removal import REMOVED, take_out


def remove(
    cell: str | Path,
    *,
    dataset: str | None = None,
    preset: str | None = None,
    split: str | None = None,
    dry_run: bool = False,
    say: Callable[[str], object] = lambda line: None,
) -> list[str]:
    """Take a cell's runs, or one run, out of a sweep and its report. Return their ids.

    Their evaluations go too. All are moved to the sweep's `removed/`: delete that to free the disk.

    Args:
        cell: `DIR:backbone+method`, perhaps with settings; or a run's folder.
        dataset, preset, split: They pick among a sweep's tables.
        dry_run: Only say what would go.
        say: It is told what will go, before anything does.
    """
    path, name = sweep_and_cell(str(cell))
    is_one_run = RunFolder(path).is_run
    if is_one_run and path.resolve().parent.name != RunFolder.parent_name:
        raise MwpbenchError(f"{path} is not in a sweep's runs/, so just delete it")
    if not (is_one_run or name):
        raise MwpbenchError(f"name the cell to take out, as {path}:backbone+method")
    sweep = path.resolve().parents[1] if is_one_run else path
    board, found = find_cell(str(cell), Scope(dataset, preset, split, unfinished=True))
    own = {record.run.id for record in found.records.values()}
    evaluations = _evaluations(sweep, own)
    going = sorted(own | evaluations)
    status = status_of(sweep, going)
    if status.running or status.queued:
        raise MwpbenchError("some of its runs are running or queued: first use `mwpbench cancel`")

    say(f"{found.title}, on {board.title}. Runs: {len(own)}. Evaluations: {len(evaluations)}.")
    for run_id in going:
        say(f"  {run_id}")
    if not dry_run:
        take_out(sweep, going)
        update_report(sweep)
        say(f"They are now in {sweep / REMOVED}. Delete that folder to free the disk.")
    return going


def _evaluations(sweep: Path, run_ids: set[str]) -> set[str]:
    cells = (cell for board in collect([sweep]) for cell in board.cells.values())
    runs = (record.run for cell in cells for record in cell.records.values())
    return {run.id for run in runs if run.evaluation and run.evaluation.run in run_ids}
