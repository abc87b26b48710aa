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

from mwpbench.store.provenance import peak_memory_mb

Work: TypeAlias = Callable[[], float]  # it returns how much it did, such as a count of problems


def rate(work: Work) -> float:
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def added_memory_mb(work: Work) -> int:
    """Measure how far `work` raises the process's memory. Only Linux can reset an earlier peak."""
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
    """The median rates of a piece of work and of its baseline."""

    ratio: float  # the median, over the rounds, of our rate over the baseline's
    rate: float
    baseline: float


class Race:
    """Times work in turns with a baseline, and records figures for pytest-benchmark's summary."""

    def __init__(self, benchmark: Any) -> None:
        self._benchmark = benchmark

    def __call__(self, ours: Work, baseline: Work, rounds: int = 5, *, warm: bool = True) -> Result:
        """Time both for some rounds. With `warm`, run each once first and note our memory."""
        if warm:
            baseline()
            self.note("MiB added", added_memory_mb(ours))
        rates: list[float] = []
        baseline_rates: list[float] = []
        self._benchmark.pedantic(
            lambda: rates.append(rate(ours)),
            setup=lambda: baseline_rates.append(rate(baseline)),
            rounds=rounds,
        )
        ratios = [one / two for one, two in zip(rates, baseline_rates, strict=True)]
        return Result(*map(statistics.median, (ratios, rates, baseline_rates)))

    def note(self, what: str, value: float, *, least: float = 0, most: float = 0) -> float:
        """Record a figure and its target. A missed target is reported, but fails no test."""
        target = f"at least {least:,g}" if least else f"at most {most:,g}" if most else ""
        missed = value < least if least else bool(most) and value > most
        self._benchmark.extra_info[what] = {"value": value, "target": target, "missed": missed}
        return value
