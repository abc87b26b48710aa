"""A cluster's profile: what each job asks for, and the limits to keep within."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from mwpbench.cluster.options import checked_options, plain_names
from mwpbench.config.cell import check_limits, typed
from mwpbench.config.yaml_file import config_path, read_yaml
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.sweep.machine import python_command

_GPU_OPTIONS = ("gres", "gpus_per_node", "gpus_per_task", "num_gpus", "gpus")
_MEMORY_OPTIONS = ("mem", "mem_per_cpu", "mem_per_gpu")
_NOT_FOR_THE_REPORT = (*_GPU_OPTIONS, *_MEMORY_OPTIONS, "cpus_per_gpu", "constraint", "exclusive")
_DEFAULTS = {"job_name": "mwpbench", "time": 720, "array_parallelism": 64}
_REPORT = {"cpus_per_task": 1, "mem": "4G"}
_REPORT_MINUTES, _LEAD_SECONDS = 30, 120
_MOST_BASES = 10


@dataclass(frozen=True)
class Profile:
    """docs/cluster.md describes the keys. `options` and `report` are Submitit's."""

    name: str
    options: Mapping[str, Any]
    report: Mapping[str, Any] = field(default_factory=dict)
    python: str = ""
    runs_per_job: int = 1
    gb_per_run: float = 6.0
    max_array_size: int = 0  # 0 asks the cluster
    max_submit: int = 0  # 0 finds it by trial
    max_tries: int = 3
    max_requeues: int = 20

    @property
    def interpreter(self) -> str:
        return python_command(self.python)

    @property
    def gpu(self) -> str:
        """What the jobs say about the GPU that they ask for; empty if they ask for none."""
        flags = self.options.get("additional_parameters", {})
        given = {key.replace("-", "_"): value for key, value in {**self.options, **flags}.items()}
        asked = [str(given[key]) for key in _GPU_OPTIONS if given.get(key)]
        asked = [own for own in asked if "gpu" in own or own != given.get("gres")]
        return " ".join([*asked, str(given.get("constraint", ""))]).strip() if asked else ""

    def at_most(self, runs: int) -> "Profile":
        """With no more than this many runs at once."""
        packed = min(self.runs_per_job, runs)
        options = {**self.options, "array_parallelism": runs // packed}
        return replace(self, options=options, runs_per_job=packed)

    def for_runs(self, threads: int) -> dict[str, Any]:
        options = dict(self.options)
        if "cpus_per_gpu" not in options:
            options.setdefault("cpus_per_task", threads * self.runs_per_job)
        if not options.keys() & _MEMORY_OPTIONS:
            options["mem"] = f"{math.ceil(1024 * self.gb_per_run * self.runs_per_job)}M"
        return options

    def for_report(self) -> dict[str, Any]:
        """A short job on one core, without a GPU."""
        options = _without(self.options, (*_NOT_FOR_THE_REPORT, "dependency"))
        flags = _without(options.get("additional_parameters", {}), _NOT_FOR_THE_REPORT)
        own = {"time": min(options["time"], _REPORT_MINUTES), "additional_parameters": flags}
        sized = _without(_REPORT, ("mem",) if self.report.keys() & _MEMORY_OPTIONS else ())
        return _merged(options | sized | own, self.report)


_OWN = {f.name: f.default for f in fields(Profile) if f.name not in ("name", "options", "report")}
_LEAST = {"runs_per_job": 1, "gb_per_run": 0.01, "max_tries": 1}


def load_profile(name: str | Path, *changes: Mapping[str, Any]) -> Profile:
    """By name or from a file, with these changes in turn."""
    path = config_path("cluster", name)
    given = _read(path, _MOST_BASES)
    for change in changes:
        given = _merged(given, _checked(change, "cluster"))
    own = {key: given.pop(key) for key in (*_OWN, "report") if key in given}
    options = _merged(_DEFAULTS, given)
    seconds = 60 * options["time"]
    lead = options.setdefault("signal_delay_s", min(_LEAD_SECONDS, seconds // 6))
    if not seconds or 2 * lead > seconds:
        raise MwpbenchError(
            f"{path}: a time limit of {seconds} s leaves too little to work in, as jobs are told "
            f"to stop {lead} s (signal_delay_s) before it, or up to a minute sooner"
        )
    if 0 < own.get("max_submit", 0) < 3:
        raise MwpbenchError(f"{path}: max_submit should be at least 3, to leave room for reports")
    return Profile(path.stem, options, **own)


def _read(path: Path, bases_left: int) -> dict[str, Any]:
    content = read_yaml(path, "cluster's profile")
    if not isinstance(content, dict):
        raise MwpbenchError(f"{path}: a profile maps keys to values, as in `partition: gpu`")
    if (base := content.pop("base", None)) is None:
        return _merged({}, _checked(content, path))
    if not bases_left or not isinstance(base, str):
        raise MwpbenchError(f"{path}: base should name another profile, not {excerpt(base)}")
    beside = path.parent / Path(base).expanduser()
    try:
        inherited = config_path("cluster", beside if beside.suffix else base)
    except MwpbenchError as error:
        raise MwpbenchError(f"{path}: base: {error}") from None
    return _merged(_read(inherited, bases_left - 1), _checked(content, path))


def _checked(given: Mapping[Any, Any], source: Path | str) -> dict[str, Any]:
    try:
        options = plain_names(given)
        own = {key: options.pop(key) for key in _OWN if key in options}
        for key in [key for key, value in own.items() if value is not None]:
            own[key] = typed(key, own[key], like=_OWN[key])
            check_limits(key, own[key], {} if key == "python" else {"min": _LEAST.get(key, 0)})
        if not isinstance(report := options.pop("report", None) or {}, Mapping):
            raise MwpbenchError(f"report should map options to values, not {excerpt(report)}")
        own["report"] = checked_options(plain_names(report))
        return own | checked_options(options, [*_OWN, "base", "report"])
    except MwpbenchError as error:
        raise MwpbenchError(f"{source}: {error}") from None


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """None takes a key away, or back to its default. The report's own wait for `for_report`."""
    merged = dict(first)
    for key, value in second.items():
        if key == "report":
            merged[key] = {**first.get(key, {}), **value}
        elif isinstance(value, Mapping):
            merged[key] = _merged(first.get(key, {}), value)
        elif value is None:
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged


def _without(options: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key.replace("-", "_") not in keys}
