"""Releasing the jobs that SLURM has put on hold because a node could not launch them.

The report job waits for every other job, so one that stays held would stall its sweep. Each job
therefore looks for held ones as it ends, and so do `--wait` and a repeated command.
"""

from contextlib import suppress

from mwpbench.executors.slurm import scheduler
from mwpbench.executors.slurm.submissions import RELEASED, Jobs

# Each failed prolog drains a node, so a job that keeps meeting one is cancelled instead.
MOST_RELEASES = 3


def release_held(jobs: Jobs) -> None:
    """Release a sweep's jobs that are held after a fault. A hold that a person has set stays."""
    for job in jobs.all:
        if not (job.submission.job and job.live and job.state.held_after_a_fault):
            continue
        with suppress(scheduler.SchedulerError):  # the next look at the queue tries again
            if job.events.count(RELEASED) < MOST_RELEASES:
                scheduler.release(job.id)
                job.note(RELEASED)
            else:
                scheduler.cancel_one(job.id)
