"""A sweep's progress on standard error: live bars in a terminal, plain lines elsewhere."""

import time
from datetime import timedelta
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from mwpbench.tasks.cost import Estimator
from mwpbench.tasks.task import ScoredTask, Task

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_LINES = 60
_LONG_HOURS = 3
_WITHOUT_ESTIMATE = 60.0  # seconds


def new_console(quiet: bool) -> Console:
    """A console on standard error that prints text as it is."""
    return Console(
        stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


class SweepProgress:
    def __init__(
        self, tasks: list[Task], estimator: Estimator, out: Path, console: Console
    ) -> None:
        self._out, self._console = out, console
        estimates = {task.id: estimator.of(task) for task in tasks}
        self._work_of = {key: e.seconds if e else _WITHOUT_ESTIMATE for key, e in estimates.items()}
        self._runs, self._work = sum(task.is_run for task in tasks), sum(self._work_of.values())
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
        self._bar_of: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def warn_if_long(self, at_once: int) -> None:
        if (hours := self._work / at_once / 3600) > _LONG_HOURS:
            self._console.print(
                f"This is a large sweep for one machine: {self._runs:,} runs, up to {at_once} at "
                f"once, take about {hours:,.0f} hours. Ctrl-C loses little, and --cluster uses "
                "SLURM."
            )

    def update(self, running: list[Task]) -> None:
        now = time.monotonic()
        if now - self._looked < _SECONDS_BETWEEN_LOOKS:
            return
        self._looked = now
        for task in running:
            if task.id not in self._bar_of:
                self._bar_of[task.id] = self._bars.add_task(f"  {task.label}", total=1, note="")
            share = task.folder(self._out).progress()
            self._partial_work[task.id] = share * self._work_of[task.id]
            self._bars.update(self._bar_of[task.id], completed=share)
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

    def finish(self, task: Task) -> None:
        """Count a task that has ended, and say how."""
        self._finished_runs += task.is_run
        self._partial_work.pop(task.id, None)
        if task.id in self._bar_of:
            self._bars.remove_task(self._bar_of.pop(task.id))
        folder, news = task.folder(self._out), "done"
        if not folder.done:
            self._work -= self._work_of[task.id]  # a quick failure says nothing of the pace
            news = "failed"
        else:
            self._finished_work += self._work_of[task.id]
            if isinstance(task, ScoredTask):
                result = task.folder(self._out).read_result()
                news = f"{result.metrics[result.run.metric]:.1%} in {_clock(result.seconds.total)}"
        self._say(f"{task.label}: {news}")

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


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
