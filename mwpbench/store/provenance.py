"""What a result was made with: code, libraries, hardware and memory."""

import contextlib
import json
import platform
import re
import resource
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from mwpbench._version import __version__

_LIBRARIES = ("torch", "numpy", "datasets", "submitit")


def provenance() -> dict[str, Any]:
    """The versions of the code and its libraries, and the processor."""
    libraries = {}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            libraries[name] = metadata.version(name)
    return {
        "mwpbench": __version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "libraries": libraries,
        "cpu": _system_entry("/proc/cpuinfo", "model name") or platform.machine(),
    }


def peak_memory_mb() -> int:
    """The most memory that this process has held, in MiB."""
    # Linux's `ru_maxrss` starts at the size of the parent process, so its own count comes first.
    if size := _system_entry("/proc/self/status", "VmHWM"):
        return int(size.split()[0]) // 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 1024)


def _system_entry(file: str, key: str) -> str | None:
    try:
        found = re.search(rf"^{key}\s*:\s*(.+)$", Path(file).read_text(), re.MULTILINE)
    except OSError:
        return None
    return found[1] if found else None


def _commit() -> str | None:
    """The commit that pip installed from, or this checkout's: dirty if code is changed or new."""
    checkout = Path(__file__).parents[2]
    with contextlib.suppress(ImportError, KeyError, OSError, subprocess.SubprocessError):
        if (checkout / ".git").exists():
            changes = _git(checkout, "status", "--porcelain", "-unormal", "mwpbench", "baselines")
            return _git(checkout, "rev-parse", "--short=12", "HEAD") + "-dirty" * bool(changes)
        origin = metadata.distribution("mwpbench").read_text("direct_url.json") or "{}"
        return json.loads(origin)["vcs_info"]["commit_id"][:12]
    return None


def _git(checkout: Path, *words: str) -> str:
    return subprocess.check_output(
        ["git", "--no-optional-locks", *words],
        cwd=checkout,
        text=True,
        stderr=subprocess.DEVNULL,
        timeout=10,
    ).strip()
