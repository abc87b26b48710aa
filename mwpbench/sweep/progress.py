"""A sweep's progress on standard error: live bars in a terminal, plain lines elsewhere."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from mwpbench.runs.folder import RunFolder
from mwpbench.runs.spec import RunSpec
from mwpbench.sweep.machine import Capacity

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_LINES = 60
_LARGE_WORK = 10**6  # problems for each core or GPU
_RATE = 100


class SweepProgress:
    def __init__(self, specs: list[RunSpec], console: Console) -> None:
        self._console = console
        self._runs, self._work = len(specs), sum(map(_work, specs))
        self._finished_runs, self._finished_work = 0, 0.0
        self._partial_work: dict[str, float] = {}
        self._started = self._looked = self._spoke = time.monotonic()
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}"),
            console=console,
            auto_refresh=False,
            transient=True,
            disable=not console.is_interactive,
        )
        self._overall = self._bars.add_task("", total=1, note="")
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def update(self, active: list[tuple[RunSpec, RunFolder]]) -> None:
        now = time.monotonic()
        if now - self._looked < _SECONDS_BETWEEN_LOOKS:
            return
        self._looked = now
        for spec, folder in active:
            if spec.id not in self._tasks:
                self._tasks[spec.id] = self._bars.add_task(f"  {spec.label}", total=1, note="")
            share = folder.progress()
            self._partial_work[spec.id] = share * _work(spec)
            self._bars.update(self._tasks[spec.id], completed=share)
        count = f"{self._finished_runs}/{self._runs} runs"
        self._bars.update(
            self._overall,
            description=count,
            completed=self._share(),
            note=self._time_left(),
            refresh=True,
        )
        if self._bars.disable and now - self._spoke > _SECONDS_BETWEEN_LINES:
            self._say(f"{self._share():.0%} of the work is done")

    def finish(self, spec: RunSpec, folder: RunFolder) -> None:
        self._finished_runs += 1
        self._partial_work.pop(spec.id, None)
        if spec.id in self._tasks:
            self._bars.remove_task(self._tasks.pop(spec.id))
        if folder.done:
            self._finished_work += _work(spec)
            result = folder.read_result()
            accuracy = result["metrics"][spec.corpus.dataset.metric]
            self._say(f"{spec.label}: {accuracy:.1%} in {_clock(result['seconds']['total'])}")
        else:
            self._work -= _work(spec)  # a quick failure says nothing of the pace
            self._say(f"{spec.label}: failed")

    def _share(self) -> float:
        done = self._finished_work + sum(self._partial_work.values())
        return done / self._work if self._work else 1.0

    def _time_left(self) -> str:
        share = self._share()
        if not share or self._finished_runs == self._runs:
            return ""
        return f"about {_clock((time.monotonic() - self._started) * (1 - share) / share)} left"

    def _say(self, news: str) -> None:
        self._spoke = time.monotonic()
        left = f" ({self._time_left()})" if self._time_left() else ""
        self._console.print(f"[{self._finished_runs}/{self._runs}] {news}{left}")


def size_warning(specs: list[RunSpec], capacity: Capacity, jobs: int) -> str | None:
    work, slots = sum(map(_work, specs)), min(jobs, len(capacity.gpus) or capacity.cores)
    if work / slots < _LARGE_WORK:
        return None
    hours = work / slots / _RATE / 3600
    return (
        f"This is a large sweep for one machine: {len(specs):,} runs, up to {slots} at once, go "
        f"through about {work / 1e6:,.1f} million problems. At {_RATE} problems a second each, "
        f"that is {hours:,.0f} hours. Ctrl-C loses little, and --cluster uses SLURM."
    )


def _work(spec: RunSpec) -> float:
    """A rough measure of a run's length: the problems that it goes through."""
    problems = max(part.size for part in spec.corpus.dataset.parts.values())
    return problems * max(1, spec.settings.get("train.epochs", 1))


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
