"""Submitit's options for SLURM, under any of their names, as checked values."""

import math
import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from mwpbench.errors import MwpbenchError, excerpt, unknown
from mwpbench.settings import Setting

# AutoExecutor's names for them.
_ALIASES = {
    "name": "job_name",
    "timeout_min": "time",
    "tasks_per_node": "ntasks_per_node",
    "max_num_timeout": "max_requeues",
}
_COUNTS = ("signal_delay_s", "array_parallelism", "cpus_per_task", "nodes", "ntasks_per_node")
_LINES = ("setup", "teardown", "srun_args")
_SWITCHES = ("use_srun", "stderr_to_stdout")
# Flags of sbatch that the harness sets, with the option to use in their place, if there is one.
_TAKEN = {"job-name": "job_name", "time": "time", "signal": "signal_delay_s"}
_TAKEN |= {"dependency": "dependency", "array": "array_parallelism", "output": "", "error": ""}
# Every command of SLURM's must reach the same cluster, which only this variable ensures.
_TAKEN["clusters"] = "the variable SLURM_CLUSTERS"
_TIME = re.compile(r"(?:(\d{1,5})-)?(\d{1,7})(?::(\d\d?))?(?::(\d\d?))?")
_TEXT = Setting.like_value("")
_NAME = Setting(default=None, pattern=r"[\w.-]{1,60}", like="letters, digits, - and _")
_FLAG = Setting(default=None, pattern=r"[a-zA-Z][\w-]*", like="a name")


def plain_names(given: Mapping[Any, Any]) -> dict[str, Any]:
    """Respell options such as `slurm_gres`, `timeout_min` or `mem_gb` as SlurmExecutor does."""
    options: dict[str, Any] = {}
    for spelt, value in given.items():
        key = str(spelt).replace("-", "_").removeprefix("slurm_")
        if key == "mem_gb":
            key, value = (
                "mem",
                value and f"{math.ceil(1024 * Setting.like_value(0.0).checked(key, value))}M",
            )
        if (key := _ALIASES.get(key, key)) in options:
            raise MwpbenchError(f"'{spelt}' sets {key} a second time")
        options[key] = value
    return options


def checked_options(options: Mapping[str, Any], others: Collection[str] = ()) -> dict[str, Any]:
    """Check options' names and values. None stays. `others` are names to suggest for a typo."""
    from submitit import SlurmExecutor

    known = SlurmExecutor._valid_parameters()
    for key in options.keys() - known:
        hint = "Other flags of sbatch go under additional_parameters."
        raise MwpbenchError(f"{unknown('option', key, [*known, *others])} {hint}")
    return {key: None if value is None else _checked(key, value) for key, value in options.items()}


def minutes(value: Any) -> int:
    """Read a time in any of SLURM's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    if not (match := _TIME.fullmatch(str(value))):
        raise MwpbenchError(f"time should be minutes, or as in 12:00:00, not {excerpt(value)}")
    days, *clock = match.groups()
    parts = [int(part) for part in clock if part]
    hour, minute, second, *_ = [*([] if days or len(parts) == 3 else [0]), *parts, 0, 0]
    return (24 * int(days or 0) + hour) * 60 + minute + math.ceil(second / 60)


def _checked(key: str, value: Any) -> Any:
    if key == "time":
        return minutes(value)
    if key in _COUNTS:
        one_process = {"max": 1} if key in ("nodes", "ntasks_per_node") else {}
        Setting.like_value(0, min=1, **one_process).checked(key, value)
        return value
    if key in _SWITCHES:
        return Setting.like_value(True).checked(key, value)
    if key in _LINES:
        return _lines(key, value)
    if key == "additional_parameters":
        return _flags(value)
    if key == "job_name":
        _NAME.checked(key, value)
    return _flag_value(key, value)


def _lines(key: str, value: Any) -> list[str]:
    if isinstance(value, str) and key == "srun_args":
        try:
            return shlex.split(value)
        except ValueError as error:
            raise MwpbenchError(f"srun_args: {error}") from None
    return [_TEXT.checked(key, line) for line in (value if isinstance(value, list) else [value])]


def _flags(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise MwpbenchError(f"additional_parameters should map flags to values: {excerpt(value)}")
    flags = {str(key).lstrip("-").replace("_", "-"): entry for key, entry in value.items()}
    for flag in flags:
        _FLAG.checked("a flag", flag)
        if flag in _TAKEN:
            instead = f"; use {_TAKEN[flag]}" if _TAKEN[flag] else ""
            raise MwpbenchError(f"additional_parameters: mwpbench sets --{flag} itself{instead}")
    return {flag: _flag_value(flag, entry) for flag, entry in flags.items()}


def _flag_value(key: str, value: Any) -> Any:
    """Check the value of one of sbatch's flags. True is the flag alone, and false leaves it out."""
    if value is None or value is False:
        return None
    if isinstance(value, list):
        value = ",".join(str(_flag_value(key, entry)) for entry in value)
    if not isinstance(value, str | int | float) or not str(value).isprintable():
        raise MwpbenchError(f"{key} should be one line of text, not {excerpt(value)}")
    return value
