"""Stages as jobs, and a site's limits, on a real SLURM."""

import json
import os
import signal

import pytest
from real_slurm import mwpbench, shell, wait_until

TWO_RUNS = "method.hidden=1,2", "--cluster", "v100"


@pytest.fixture
def staged(sweep):
    sweep.method = "staged"
    return sweep


def jobs_by_kind():
    rows = (line.split() for line in shell("squeue", "-hr", "-o", "%j %T %b").splitlines())
    return sorted((name.split("-")[1], state, "gpu" in gres) for name, state, gres in rows)


def test_no_gpu_is_held_while_a_stage_runs_on_the_cpu(staged, slurm):
    (staged.faults / "hold-stage").touch()
    assert staged.submit(*TWO_RUNS)["ran"] == 2
    wait_until((staged.faults / "seen.json").exists)
    waiting = [("report", "PENDING", False), *[("runs", "PENDING", True)] * 2]
    assert jobs_by_kind() == [*waiting, ("stages", "RUNNING", False)]
    shown = mwpbench("status", staged.out).stdout
    assert "toy_common_f0_s0" in shown and "(runs): 2, reason: Dependency" in shown
    (staged.faults / "hold-stage").unlink()
    wait_until(lambda: not slurm.jobs())
    staged.check(2)
    assert [event["gpu"][:3] for event in staged.events("stage from 0")] == ["cpu"]


@pytest.mark.parametrize(("fault", "cause"), [("raise", "is unlucky"), ("die", "signal 9")])
def test_a_failed_stage_fails_its_runs_and_a_second_call_does_what_is_missing(staged, fault, cause):
    (staged.faults / f"{fault}-stage").touch()
    words = staged.arguments(*TWO_RUNS, "method=staged,spy", "cluster.max_tries=2")
    words.remove("method=staged")
    assert mwpbench(*words, "--wait").returncode == 1
    status = staged.status()
    assert (status["done"], status["failed"]) == (1, 2) and not staged.events("steps from 0")
    assert all("toy_common" in f["cause"] and cause in f["cause"] for f in status["failures"])
    staged.release()
    again = json.loads(mwpbench(*words, "--wait", "--json").stdout)
    assert (again["ran"], again["done"], len(staged.events("stage from 0"))) == (2, 3, 1)


def test_runs_wait_again_for_a_stage_whose_job_was_killed(staged, slurm):
    (staged.faults / "hold-stage").touch()
    staged.submit(*TWO_RUNS, "cluster.max_tries=2")
    wait_until((staged.faults / "seen.json").exists)
    os.kill(json.loads((staged.faults / "seen.json").read_text())["pid"], signal.SIGKILL)
    (staged.faults / "hold-stage").unlink()
    wait_until(lambda: not slurm.jobs())
    staged.check(2)
    assert [event["gpu"][:3] for event in staged.events("stage from 0")] == ["cpu"]


def test_an_exclusive_node_runs_one_copy_of_a_job(sweep):
    sweep.finish("seed=0", "cluster.exclusive=true", "cluster.srun_args=-c1", runs=1)
    assert [path.read_text() for path in sweep.out.glob("slurm/*/*.journal")] == ["start\n"]


def test_a_qos_that_demands_a_gpu_and_limits_jobs_and_time(staged, slurm):
    words = staged.arguments("seed=range(7)", "--cluster", "v100", "cluster.qos=gpu")
    done = mwpbench(*words)
    assert "trying 45 minutes" in done.stderr and "so each asks for one" in done.stderr
    assert done.returncode == 0 and "more are submitted as the queue has room" in done.stderr
    wait_until(lambda: not slurm.jobs(), 400)
    staged.check(7)


def test_a_partitions_time_limit(sweep):
    sweep.finish("seed=0", "--cluster", "cpu", "cluster.partition=short", runs=1)


def test_a_limit_that_cannot_be_mended_is_refused_at_once(sweep, slurm):
    done = mwpbench(
        *sweep.arguments("seed=0", "--cluster", "cpu", "cluster.qos=gpu", "cluster.time=9")
    )
    assert done.returncode == 2 and "QOSMinGRES" in done.stderr and not slurm.jobs()


def test_a_job_that_gets_stuck_later_is_explained_and_replaced(sweep, slurm):
    sweep.submit("seed=0", "cluster.additional_parameters.hold=true")
    for job in slurm.jobs():
        shell("scontrol", "update", f"JobId={job}", "QOS=gpu", "TimeLimit=9")
        shell("scontrol", "release", job)
    wait_until(lambda: "QOSMinGRES), and would never start" in mwpbench("status", sweep.out).stdout)
    sweep.finish("seed=0", runs=1)


def test_doctor_trains_on_a_node_and_says_what_to_change(slurm):
    done = mwpbench("doctor", "--train", "--cluster", "v100", "--json")
    finding = json.loads(done.stdout)[-1]
    assert (done.returncode, finding["subject"]) == (1, "training") and not slurm.jobs()
    assert "and 53 more: torch" in finding["detail"] and "whl/cu126" in finding["detail"]
