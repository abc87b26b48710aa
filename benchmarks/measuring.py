"""Timing work in turns with its baseline, so that a noisy machine slows both alike."""

import ctypes
import gc
import platform
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mwpbench.runs.provenance import peak_memory_mb

Work: TypeAlias = Callable[[], float]  # it says how much it did


def rate(work: Work) -> float:
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def added_memory_mb(work: Work) -> int:
    """How far the process's memory rises. Only Linux can forget an earlier peak."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    before = peak_memory_mb()
    work()
    return peak_memory_mb() - before


@dataclass(frozen=True)
class Result:
    ratio: float  # the median, over the rounds, of our rate over the baseline's
    rate: float
    baseline: float


class Race:
    """Its figures go into pytest-benchmark's record, and into the summary."""

    def __init__(self, benchmark: Any) -> None:
        self._benchmark = benchmark

    def __call__(self, ours: Work, baseline: Work, rounds: int = 5, *, warm: bool = True) -> Result:
        """Unless `warm` is off, each has a call beforehand, and the memory of ours is noted."""
        if warm:
            baseline()
            self.note("MiB added", added_memory_mb(ours))
        own: list[float] = []
        other: list[float] = []
        self._benchmark.pedantic(
            lambda: own.append(rate(ours)),
            setup=lambda: other.append(rate(baseline)),
            rounds=rounds,
        )
        ratios = [one / two for one, two in zip(own, other, strict=True)]
        return Result(*map(statistics.median, (ratios, own, other)))

    def note(self, what: str, value: float, *, least: float = 0, most: float = 0) -> float:
        """A missed target is reported, and fails nothing."""
        target = f"at least {least:,g}" if least else f"at most {most:,g}" if most else ""
        missed = value < least if least else bool(most) and value > most
        self._benchmark.extra_info[what] = {"value": value, "target": target, "missed": missed}
        return value
