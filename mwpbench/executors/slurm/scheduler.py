"""SLURM's own commands. Jobs go by unique names, as a restarted controller may reuse an id."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from mwpbench.errors import MwpbenchError

_SECONDS_TO_ANSWER = 60
DEFAULT_ARRAY_SIZE = 1001
# These would filter or reformat the answers, or make scancel ask questions.
_USERS_HABITS = ("SQUEUE_", "SACCT_", "SCANCEL_", "SINFO_", "SCONTROL_")

# The reasons for pending that no waiting ends. Without DenyOnLimit, SLURM accepts such a job.
_PERMANENT = re.compile(
    r"Partition(Time|Node)Limit|(QOS|Assoc)(Min|Max\w*Per(Job|Node)|NotAllowed)"
    r"|Invalid(QOS|Account)|AccountNotAllowed|BadConstraints|DependencyNeverSatisfied"
)
# SLURM holds a job that it could not launch, as after a failed prolog, until someone releases it.
_HELD_AFTER_A_FAULT = re.compile(r"requeued[ _](in[ _])?held")


class State(NamedTuple):
    name: str  # such as RUNNING
    reason: str = ""  # why it is pending

    @property
    def stuck(self) -> bool:
        """Whether the job breaks a limit of the site, and so would pend for ever."""
        return self.name == "PENDING" and bool(_PERMANENT.match(self.reason))

    @property
    def held_after_a_fault(self) -> bool:
        """Whether SLURM itself has put the job on hold, rather than a person."""
        return self.name == "PENDING" and bool(_HELD_AFTER_A_FAULT.search(self.reason))


States: TypeAlias = dict[tuple[str, int], State]  # by a job's name and its index in its array


class SchedulerError(MwpbenchError):
    """A command of SLURM's failed, and may work later. That tells nothing about any job."""


class QueueFull(SchedulerError):
    """The user has as many jobs as the site allows."""


def ask(*command: str, check: bool = True, seconds: float = _SECONDS_TO_ANSWER) -> str:
    """Run one of SLURM's commands and return its output."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_USERS_HABITS)}
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
        )
    except FileNotFoundError:
        raise SchedulerError(f"{command[0]} is not on the PATH: is SLURM here?") from None
    except subprocess.TimeoutExpired:
        raise SchedulerError(f"SLURM did not answer {command[0]} in {seconds:g} s") from None
    if check and done.returncode:
        said = (done.stderr or done.stdout).strip().splitlines() or [f"status {done.returncode}"]
        raise SchedulerError(f"SLURM did not answer {command[0]}: {said[-1]}")
    return done.stdout


def queue_states(names: Collection[str]) -> States:
    """The states of the jobs of these names that are in the queue, or have only just left it."""
    if not names:
        return {}
    chosen = "--states=all", f"--name={','.join(names)}"
    rows = _rows(ask("squeue", "-har", *chosen, "-o", "%j|%K|%T|%r"))
    return {(name, index): State(*state[:2]) for name, at, *state in rows for index in _indices(at)}


def past_states(jobs: Collection[str]) -> States:
    """What accounting knows of these job ids, if the cluster has any."""
    with suppress(SchedulerError):
        fields = "JobName%200,JobID%200,State"
        listing = ask("sacct", "-nXP", f"--jobs={','.join(jobs)}", "-o", fields, seconds=10)
        return {
            (name, index): State(state.partition(" ")[0])
            for name, job, state, *_ in _rows(listing)
            for index in _indices(job.partition("_")[2])
        }
    return {}


def jobs_in_queue() -> int:
    """Count this user's jobs as submit limits do, with each element of an array."""
    lines = ask("squeue", "-har", f"--user={os.getuid()}", "-o", "%i").splitlines()
    return sum(line[:1].isdigit() for line in lines)  # under SLURM_CLUSTERS there is a heading


def largest_array() -> int:
    config = ask("scontrol", "show", "config")
    limits = re.findall(r"(?:^MaxArraySize|\bmax_array_tasks)\s*=\s*(\d+)", config, re.MULTILINE)
    return max(1, min(map(int, limits), default=DEFAULT_ARRAY_SIZE))


def cancel(name: str) -> None:
    ask("scancel", f"--user={os.getuid()}", f"--name={name}")


def cancel_one(job: str) -> None:
    ask("scancel", job)


def release(job: str) -> None:
    ask("scontrol", "release", job)


def start_after(job: str, dependency: str) -> None:
    ask("scontrol", "update", f"JobId={job}", f"Dependency={dependency}", "StartTime=now")


def requeue_this_job() -> None:
    from submitit import JobEnvironment

    ask("scontrol", "requeue", JobEnvironment().job_id)


def _rows(listing: str) -> Iterator[list[str]]:
    return (row for line in listing.splitlines() if len(row := line.strip().split("|")) >= 3)


def _indices(text: str) -> list[int]:
    """Expand array indices such as `3` or `[1-4,7%2]`. A job that is no array counts as index 0."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", text.partition("%")[0]) or [("0", "")]
    return [index for first, last in spans for index in range(int(first), int(last or first) + 1)]
