"""How long `sweep --dry-run` and `status` take on the 1,680 runs of the grid `full`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mwpbench.runs.folder import RunFolder
from mwpbench.runs.provenance import provenance
from mwpbench.sweep.plan import plan


def seconds(*words: str) -> float:
    """The best of three, for the whole command."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "mwpbench", *words], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        for number, spec in enumerate(plan("full", {})):  # a third each: missing, failed and done
            folder = RunFolder.of(Path(out), spec.id)
            folder.plan(spec)
            if number % 3:
                (folder.result, folder.failure)[number % 3 - 1].touch()
        start = seconds("--version")
        dry_run = seconds("sweep", "--grid", "full", "--dry-run", "--cluster", "v100")
        status = seconds("status", out)
    print(provenance()["cpu"])
    for name, spent, target in ("sweep --dry-run", dry_run, 10), ("status", status, 2):
        print(f"{name:16}{spent:5.2f} s (target: {target}), {spent / start:.1f} times --version's")


if __name__ == "__main__":
    main()
