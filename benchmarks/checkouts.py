"""Running today's code and that of the release 0.1.0, each in processes of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
RELEASE = "ebd58db"


class Checkout:
    """One version of the code, with a cache and a folder of its own."""

    def __init__(self, code: Path, folder: Path) -> None:
        self.folder = folder
        self._variables = {
            "PYTHONPATH": os.pathsep.join(
                str(code / part) for part in (".", "baselines", "benchmarks")
            ),
            "MWPBENCH_CACHE": str(folder / "cache"),
            "MWPBENCH_CLUSTER": "local",
            "OMP_NUM_THREADS": "1",
            "PYTHONDONTWRITEBYTECODE": "",  # an installed package has its bytecode
        }
        folder.mkdir()

    def __call__(self, *words: object) -> int:
        """Run a command of mwpbench, which counts as one piece of work."""
        self.python("-m", "mwpbench", *words)
        return 1

    def python(self, *words: object) -> str:
        """Run Python with these arguments, and return what it prints."""
        command = [sys.executable, *map(str, words)]
        variables = os.environ | self._variables
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return done.stdout

    def only_result(self) -> dict[str, Any]:
        """The record of the one run in its sweep."""
        (path,) = self.folder.glob("results/runs/*/result.json")
        return json.loads(path.read_bytes())
