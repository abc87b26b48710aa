"""All 42 cells: once on this machine, and once through SLURM with faults."""

import itertools
import json
import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from real_slurm import command, mwpbench, shell, wait_until

GRID = "sweep", "--grid", "smoke", "device=cpu"


def outcomes(out):
    files = "predictions.jsonl", "weights.safetensors"
    return {run.name: [(run / name).read_bytes() for name in files] for run in out.glob("runs/*")}


def processes(job):
    pids = shell("scontrol", "listpids", shell("squeue", "-hj", job, "-o", "%A").strip())
    found = [int(line.split()[0]) for line in pids.splitlines()[1:]]
    return sorted(pid for pid in found if b"-P" in Path(f"/proc/{pid}/cmdline").read_bytes())


FAULTS = {
    "warning of the time limit": lambda job: shell("scancel", "--signal=USR2", job),
    "SIGKILL": lambda job: os.kill(processes(job)[-1], signal.SIGKILL),
    "requeue": lambda job: shell("scontrol", "requeue", job),
    "scancel": lambda job: shell("scancel", job),
}


def training(out):
    """The job of each run that has a checkpoint, its own or its stage's."""
    for file in out.glob("slurm/*-runs-*/submission.json"):
        record = json.loads(file.read_text())
        for index, (run,) in enumerate(record["tasks"]):
            folder = out / "runs" / run
            searching = "wsfl" in run and any(out.glob("stages/*search*/checkpoint.bin"))
            if searching or any(folder.rglob("checkpoint.bin")):
                yield run, f"{record['job']}{f'_{index}' * (len(record['tasks']) > 1)}"


def test_the_smoke_grid_with_faults_equals_an_undisturbed_local_one(slurm, tmp_path):
    local, out = tmp_path / "local", tmp_path / "slurm"
    done = mwpbench(*GRID, "--cluster", "local", "--out", local, "--json")
    assert (done.returncode, json.loads(done.stdout)["done"]) == (0, 42), done.stderr

    words = *GRID, "checkpoint_minutes=0.002", "--cluster", "v100", "--out", out, "--json", "--wait"
    waiting = subprocess.Popen(command(*words), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    faults, hit = itertools.cycle(FAULTS), {}
    while waiting.poll() is None:
        for run, job in training(out):
            # Two faults for each method.
            due = run not in hit and [r.split("_")[3] for r in hit].count(run.split("_")[3]) < 2
            if due and job in slurm.jobs("RUNNING"):
                with suppress(subprocess.CalledProcessError, IndexError, OSError):  # it has ended
                    FAULTS[fault := next(faults)](job)
                    hit[run] = fault
        time.sleep(0.2)
    first = json.loads(waiting.stdout.read())
    assert first["failed"] == 0 and first["missing"] <= Counter(hit.values())["scancel"]
    again = json.loads(mwpbench(*words).stdout)
    wait_until(lambda: not slurm.jobs())
    resumed = [log for log in out.glob("runs/*/log.txt") if "Resuming" in log.read_text()]
    print(f"Faults: {dict(Counter(hit.values()))}. Runs resumed from a checkpoint: {len(resumed)}.")
    print(f"Done by the first command: {first['done']}. Submitted by the second: {again['ran']}.")
    assert (again["done"], again["ran"]) == (42, first["missing"])
    assert len(hit) >= 12 and len(resumed) >= 7
    assert outcomes(out) == outcomes(local)
    assert "Multi-E/D + LBF" in (out / "report" / "README.md").read_text()
