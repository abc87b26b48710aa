"""Dividing runs into jobs and arrays, and saying which array waits for which."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from mwpbench.cluster.profile import Profile
from mwpbench.runs.spec import RunSpec

T = TypeVar("T")
Array: TypeAlias = list[list[RunSpec]]  # each job's runs


class Layout:
    """SLURM throttles each array by itself, so arrays form a few chains that share the throttle."""

    def __init__(self, out: Path, profile: Profile, size: int) -> None:
        self._out, self._profile, self._size = out, profile, size
        self._chains = math.ceil(profile.options["array_parallelism"] / size)
        self._placed: list[str] = []
        self._doing: dict[str, str] = {}  # a job id for each shared stage that has one

    def arrays(self, specs: Iterable[RunSpec]) -> list[Array]:
        """First come the runs that do a shared stage, and last those that wait for one."""
        claimed = set(self._doing)
        leaders: list[RunSpec] = []
        others: list[RunSpec] = []
        followers: list[RunSpec] = []
        for spec in specs:
            stages = spec.unfinished_stages(self._out)
            (leaders if stages - claimed else followers if stages else others).append(spec)
            claimed |= stages
        groups = (_split(own, self._profile.runs_per_job) for own in (leaders + others, followers))
        return [array for jobs in groups for array in _split(jobs, self._size)]

    def options(self, array: Array) -> dict[str, Any]:
        """Submitit's, for this array as the next one."""
        specs = [spec for job in array for spec in job]
        options = self._profile.for_runs(max(spec.settings["threads"] for spec in specs))
        options["array_parallelism"] //= self._chains
        after = {self._doing[s] for spec in specs for s in spec.stages.values() if s in self._doing}
        after.update([self._placed[-self._chains]] if len(self._placed) >= self._chains else [])
        if after:
            own = options.get("dependency")
            options["dependency"] = after_any(after) + (f",{own}" if own else "")
        return options

    def place(self, array: Array, job: str) -> None:
        self._placed.append(job)
        for specs in array:
            self.under_way(specs, job)

    def under_way(self, specs: Iterable[RunSpec], job: str) -> None:
        for spec in specs:
            for stage in spec.unfinished_stages(self._out):
                self._doing.setdefault(stage, job)


def after_any(jobs: Iterable[str]) -> str:
    """`afterok` would wait for ever on a failure. Each job checks its own inputs instead."""
    return ":".join(["afterany", *sorted(jobs)])


def _split(items: Sequence[T], size: int) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
