"""Stopping a sweep: the function behind `mwpbench cancel`."""

import time
from contextlib import nullcontext
from pathlib import Path

from mwpbench.executors.queues import live_locks, withdraw
from mwpbench.executors.slurm.submissions import REPORT, Jobs, submissions_folder, sweep_lock
from mwpbench.executors.status import sweep_status
from mwpbench.locks import holding

_SECONDS_TO_STOP, _POLL_SECONDS = 45, 0.5


def cancel_sweep(out: str | Path) -> int:
    """Stop the jobs of the sweep `out`, on SLURM or here, and return how many runs that stopped.

    Results and checkpoints stay, so the sweep can be taken up again.
    """
    out, before = Path(out), sweep_status(out)
    withdraw(out)
    with holding(sweep_lock(out)) if submissions_folder(out).is_dir() else nullcontext():
        # The report jobs go first, or the end of the others would start them.
        for submission in sorted(Jobs(out, ()).in_queue(), key=lambda s: s.kind != REPORT):
            submission.cancel()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while (live_locks(out) or Jobs(out, ()).in_queue()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    after = sweep_status(out)  # `mwpbench run` in a terminal is no job, and goes on
    return max(0, before.running + before.queued - after.running - after.queued)
