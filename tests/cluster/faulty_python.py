"""Stands in for Python in a job, and brings a fault upon half the cells as they train."""

import itertools
import math
import os
import signal
import subprocess
import sys
import time

from submitit import JobEnvironment
from submitit.core.submission import process_job

from mwpbench.config.discovery import config_files
from mwpbench.store.workspace import DiskWorkspace

FAULTS = {
    "time-limit": lambda: os.kill(os.getppid(), signal.SIGUSR2),
    "SIGKILL": lambda: os.killpg(0, signal.SIGKILL),
    "requeue": lambda: subprocess.run(["scontrol", "requeue", JobEnvironment().job_id]),
    "scancel": lambda: subprocess.run(["scancel", JobEnvironment().job_id]),
}
steps, checkpoint = itertools.count(), DiskWorkspace.checkpoint


def checkpoint_with_faults(workspace, state):
    step, folder = next(steps), workspace._folder.path
    if step == 5:  # a periodic one is due
        workspace._saved = -math.inf
    if step == 9 and folder.parent.name == "runs" and not (folder / "fault").exists():
        names = zip(("backbone", "method"), folder.name.split("_")[2:], strict=False)
        place = sum(list(config_files(group)).index(name) for group, name in names) % 8
        for fault in list(FAULTS)[place : place + 1]:
            (folder / "fault").write_text(fault)
            FAULTS[fault]()
            while not workspace._must_stop():
                time.sleep(0.05)
    checkpoint(workspace, state)


DiskWorkspace.checkpoint = checkpoint_with_faults
process_job(sys.argv[-1])
