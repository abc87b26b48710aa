"""Stopping a sweep: the function behind `mwpbench cancel`."""

import time
from contextlib import nullcontext
from pathlib import Path

from mwpbench.cluster.submissions import Jobs, submissions_folder, sweep_lock
from mwpbench.locks import holding
from mwpbench.sweep.queues import live_locks, withdraw
from mwpbench.sweep.status import sweep_status

_SECONDS_TO_STOP, _POLL_SECONDS = 45, 0.5


def cancel_sweep(out: str | Path) -> int:
    """Stop the jobs of the folder `out`, on SLURM or here, and no others; count the runs stopped.

    Results and checkpoints stay, so the sweep can be taken up again.
    """
    out, before = Path(out), sweep_status(out)
    withdraw(out)
    with holding(sweep_lock(out)) if submissions_folder(out).is_dir() else nullcontext():
        # The report jobs go first, or the end of the others would start them.
        for submission in sorted(Jobs(out, ()).in_queue(), key=lambda own: own.kind):
            submission.cancel()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while (live_locks(out) or Jobs(out, ()).in_queue()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return before.running + before.queued
