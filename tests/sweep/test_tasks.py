"""The graph of stages and runs, through the local executor."""

import errno
import json
from pathlib import Path

import pytest

from mwpbench import MwpbenchError, run_one, run_sweep
from mwpbench.tasks.plan import plan
from mwpbench.tasks.task import task_graph
from mwpbench.tasks.train import Train

pytestmark = pytest.mark.usefixtures("plugins")

TWO_RUNS = {"method": "staged", "method.hidden": [1, 2]}


@pytest.fixture(autouse=True)
def faults(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTS", str(tmp_path))
    return tmp_path


def events(faults, name):
    lines = (faults / "events").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == name]


def test_the_full_grids_graph_has_each_stage_once_and_before_its_runs():
    tasks = task_graph(map(Train, plan("full", {})), Path("nowhere"))
    places = {task.id: place for place, task in enumerate(tasks)}
    stages = [(task.name, task.device) for task in tasks if not task.is_run]
    assert len(places) == len(tasks) == 1680 + len(stages)
    assert sorted(stages) == [("search", "cpu")] * 40 + [("teacher", "auto")] * 40
    assert all(places[need.id] < places[task.id] for task in tasks for need in task.needs)


def test_a_stage_is_done_once_by_a_job_of_its_own_and_sees_only_what_it_declares(faults):
    result = run_sweep(None, TWO_RUNS, out=faults / "out", quiet=True)
    (stage,), runs = events(faults, "stage from 0"), events(faults, "trained")
    assert (result.ran, result.status.done, len(runs)) == (2, 2, 2)
    assert stage["pid"] not in {run["pid"] for run in runs}
    seen = json.loads((faults / "seen.json").read_text())
    assert seen["settings"] == {"method.shown": 1} and "equation" not in seen["example"]


@pytest.mark.parametrize(("fault", "cause"), [("raise", "is unlucky"), ("die", "killed")])
def test_a_failed_stage_fails_its_runs_with_its_cause_and_is_tried_again(faults, fault, cause):
    (faults / f"{fault}-stage").touch()
    failures = run_sweep(None, TWO_RUNS, out=faults / "out", quiet=True).status.failures
    assert len(failures) == 2 and not (faults / "events").exists()
    assert all("needs toy_common_f0_s0" in f.cause and cause in f.cause for f in failures)
    (faults / f"{fault}-stage").unlink()
    assert run_sweep(None, TWO_RUNS, out=faults / "out", quiet=True).status.done == 2


def test_a_stage_without_a_target_is_done_once_by_one_of_its_runs(faults):
    cells = {"method": "stepping", "backbone": ["gts", "seq2seq"]}
    assert run_sweep(None, cells, out=faults / "out", quiet=True).status.done == 2
    (stage,) = events(faults, "stage from 0")
    assert stage["pid"] in {run["pid"] for run in events(faults, "trained")}


def test_a_backbones_stage_never_takes_equations_to_an_answer_only_run(tmp_path, monkeypatch):
    (tmp_path / "backbone").mkdir()
    (tmp_path / "backbone" / "mine.yaml").write_text("stages: {x: {settings: [], target: 'a:b'}}")
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))
    runs = map(Train, plan(None, {"backbone": "mine", "method": ["ori", "leap", "lbf", "mapo"]}))
    ori, leap, lbf, mapo = (run.needs[0].id for run in runs)
    assert ori == leap != lbf == mapo


def test_a_full_disk_is_named_with_its_folder(cli, tmp_path, monkeypatch):
    with pytest.raises(MwpbenchError, match=rf"{tmp_path}/runs/\w+: No space left.*is full"):
        run_one({"method": "filling"}, out=tmp_path)

    def no_room(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(Path, "replace", no_room)
    status, _, err = cli("sweep", "method=spy", "--out", tmp_path / "other")
    assert status == 2 and f"error: {tmp_path}/other/runs/" in err and "is full" in err
