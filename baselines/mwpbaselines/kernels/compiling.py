"""Compiling kernels with numba, once for all the jobs that share a cache.

numba's default cache sits beside the source, which may be read-only; it misses a change to a callee
in another file; and it takes no lock. So kernels are cached under a lock, in a folder named by a
hash of their package's source and the processor. Where that fails they are compiled afresh.
"""

import hashlib
import inspect
import logging
import os
import shutil
import time
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
import platformdirs
from filelock import FileLock
from llvmlite import binding

P = ParamSpec("P")
T = TypeVar("T")

_logger = logging.getLogger(__name__)
_OPTIONS: dict[str, Any] = {"error_model": "numpy"}  # dividing by zero raises nothing
_REORDERING = {"fastmath": {"contract", "reassoc"}}  # NaN and infinity keep their meaning
_SECONDS_TO_WAIT = 180  # a lock that is only a marker file can outlive its job
_spent: list[float] = []

# Wraps an integer literal in a kernel, for which numba would otherwise compile the callee again.
nonliteral: Callable[[int], Any] = np.int64


def compiling_seconds() -> float:
    """Return the time spent on compiling and loading kernels, which search times leave out."""
    return sum(_spent)


def subroutine(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that only kernels call. It is compiled into them."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[P, T], **options: Any) -> Callable[P, T]:
    """Compile a function at its first call. Later calls must pass the same types, by position."""
    compiled: Any = None

    @wraps(function)
    def call(*arguments: P.args, **_: P.kwargs) -> T:
        nonlocal compiled
        if compiled is None:
            started = time.perf_counter()
            compiled = _compile(function, tuple(map(numba.typeof, arguments)), _OPTIONS | options)
            _spent.append(time.perf_counter() - started)
        return compiled(*arguments)

    return call


def vector_kernel(function: Callable[P, T]) -> Callable[P, T]:
    """Make a kernel whose sums may be reordered, so that its loops can be vectorised."""
    return kernel(function, **_REORDERING)


def _compile(
    function: Callable[..., Any], signature: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Load a kernel from the cache, compiling it if it is missing or damaged."""
    package = Path(inspect.getfile(function)).parent
    folder = _cache_root() / _fingerprint(package) / function.__name__
    config: Any = numba.config
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), timeout=_SECONDS_TO_WAIT):
            try:
                return numba.njit([signature], cache=True, **options)(function)
            except Exception:  # a damaged file may raise anything
                shutil.rmtree(folder)
                return numba.njit([signature], cache=True, **options)(function)
    except (OSError, RuntimeError) as error:
        _logger.warning("Compiled code is not cached in %s: %s", folder, error)
        return numba.njit([signature], **options)(function)
    finally:
        config.CACHE_DIR = before


def _cache_root() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("MWPBENCH_CACHE")
    root = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("mwpbench")
    return root / "compiled"


@cache
def _fingerprint(package: Path) -> str:
    paths = Path(__file__), *sorted(package.glob("*.py"))
    sources = b"".join(path.read_bytes() for path in paths)
    machine = numba.__version__, binding.get_host_cpu_name(), binding.get_host_cpu_features()
    return hashlib.sha256(sources + repr(machine).encode()).hexdigest()[:16]
