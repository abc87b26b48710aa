"""Driving the test cluster, and sweeps on it, as a user would."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "slurm" / "test-cluster"


def shell(*words):
    return subprocess.check_output(list(map(str, words)), text=True)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


def command(*words):
    return [sys.executable, "-m", "mwpbench", *map(str, words)]


def mwpbench(*words):
    done = subprocess.run(command(*words), capture_output=True, text=True, timeout=2400)
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Cluster:
    def __init__(self, accounting):
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
        self.script("start", *[] if accounting else ["--no-accounting"])

    def script(self, action, *words):
        subprocess.run([SCRIPT, action, self.folder, *words], check=True)

    def jobs(self, state="PENDING,RUNNING,COMPLETING,SUSPENDED", kind=""):
        listing = shell("squeue", "-hr", f"--states={state}", "-o", "%i %j").splitlines()
        return [line.split()[0] for line in listing if kind in line]

    def fail_prologs(self, count):
        for number in range(count):
            (self.folder / "prolog-faults" / str(number)).touch()

    def held_jobs(self):
        return [
            line for line in shell("squeue", "-hr", "-o", "%i %r").splitlines() if "held" in line
        ]

    def resume_nodes(self):
        """A failed prolog drains its node."""
        for node in set(shell("sinfo", "-hN", "--states=drain", "-o", "%N").split()):
            shell("scontrol", "update", f"NodeName={node}", "State=RESUME")

    def clear(self):
        shell("scancel", "--user=root")
        wait_until(lambda: not self.jobs())
        self.resume_nodes()

    def stop(self):
        self.script("stop")
        shutil.rmtree(self.folder)


class Sweep:
    """Of the solver Stepping."""

    def __init__(self, out, faults):
        self.out, self.faults, self.words = out, faults, []
        self.method = "stepping"

    def arguments(self, *words):
        """The last ones that were given make "the same command"."""
        self.words = words or self.words
        return ["sweep", f"method={self.method}", *self.words, "--out", self.out]

    def submit(self, *words):
        done = mwpbench(*self.arguments(*words), "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def hold(self, *words, runs=1):
        """Submit, and return when this many runs stand half-way."""
        (self.faults / "hold").touch()
        self.submit(*words)
        wait_until(lambda: len(list(self.faults.glob("held-*"))) >= runs)
        return self.events("steps from 0")

    def release(self):
        for pattern in "hold", "raise-*", "die-*":
            for path in self.faults.glob(pattern):
                path.unlink()

    def status(self):
        return json.loads(mwpbench("status", self.out, "--json").stdout)

    def counts(self):
        return {state: n for state, n in self.status().items() if isinstance(n, int) and n}

    def events(self, name):
        file = self.faults / "events"
        lines = file.read_text().splitlines() if file.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def finish(self, *words, runs):
        """The same command ends the sweep, and each run has the result of an undisturbed one."""
        self.release()
        done = mwpbench(*self.arguments(*words), "--wait")
        assert done.returncode == 0, done.stderr
        self.check(runs)

    def check(self, runs):
        assert self.counts() == {"done": runs}
        for result in self.out.glob("runs/*/result.json"):
            seed = json.loads(result.read_text())["run"]["seed"]
            lines = result.with_name("predictions.jsonl").read_text().splitlines()
            assert Counter(json.loads(line)["answer"] for line in lines) == {42 + 12 * seed: 300}
        assert len(list(self.out.glob("report/records/*.json"))) == runs
        assert "runs done" not in (self.out / "report" / "README.md").read_text()
        assert not list(self.out.rglob("checkpoint.bin"))
