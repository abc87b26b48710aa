"""Having a job try real training: the function behind `mwpbench doctor --train`."""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mwpbench.api.cancel import cancel_sweep
from mwpbench.api.submit import choose, follow, submit_tasks
from mwpbench.api.sweep import run_here
from mwpbench.data.sources import cache_folder
from mwpbench.errors import MwpbenchError
from mwpbench.executors.progress import new_console
from mwpbench.executors.slurm.options import plain_names
from mwpbench.executors.slurm.site import LOCAL
from mwpbench.executors.status import status_of
from mwpbench.store.documents import read_document
from mwpbench.tasks.checkup import Checkup, Findings

_ONE_SHORT_TRY = {"time": 30, "signal_delay_s": None, "max_tries": 1, "max_requeues": 0}
_NAMED = 3  # of the cells that share a fault


def training_findings(
    cluster: str | Path, options: Mapping[str, Any], quiet: bool
) -> list[tuple[str, str, str]]:
    """Run a Checkup on the cluster, and return findings as (verdict, subject, detail)."""
    task, console = Checkup.of_every_cell(), new_console(quiet)
    out = cache_folder() / "doctor" / uuid.uuid4().hex[:8]  # where the nodes can write too
    task.enlist(out)
    try:
        if cluster == LOCAL:
            run_here([task], out, 1, console)
        else:
            chosen = choose(
                cluster, _ONE_SHORT_TRY | plain_names(options), [task], None, must_ask=True
            )
            submit_tasks([task], out, *chosen, console, write_report=None)
            follow(out, [task.id], console)
    except MwpbenchError as error:
        return [("problem", "training", str(error))]
    finally:
        cancel_sweep(out)  # if it is still in the queue, nobody would read its findings
    if not task.is_done(out):
        failures = status_of(out, [task.id]).failures
        cause = f"{failures[0].cause}\nLog: {failures[0].log}" if failures else "it was cancelled"
        return [("problem", "training", f"The job did not finish: {cause}")]
    found = read_document(task.folder(out).result, Findings)
    shutil.rmtree(out, ignore_errors=True)
    cells: dict[str, list[str]] = defaultdict(list)
    for cell, fault in found.faults.items():
        cells[fault].append(cell)
    findings = []
    if sound := cells.pop("", None):
        where = ", ".join(found.devices)
        detail = f"{len(sound)} solvers train and resume on {where}, and agree with the CPU"
        findings.append(("ok", "training", detail))
    for fault, names in cells.items():
        more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
        findings.append(("problem", "training", f"{', '.join(names[:_NAMED])}{more}: {fault}"))
    return findings
