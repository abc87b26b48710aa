"""Work in a process of its own, with its start-up and its memory."""

import subprocess
import sys

_PEAK = "from mwpbench.store.provenance import peak_memory_mb as peak; print(peak())"


def python(*words: object) -> int:
    """It counts as one piece of work."""
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
    return 1


def command(*words: object) -> int:
    return python("-m", "mwpbench", *words)


def peak_mb(code: str, *words: object) -> int:
    """The code finds `words` in `sys.argv`, and has `sys` and `mwpbench` imported."""
    whole = [sys.executable, "-c", f"import sys, mwpbench; {code}; {_PEAK}", *map(str, words)]
    return int(subprocess.check_output(whole, stderr=subprocess.DEVNULL).split()[-1])
