"""What a sweep will cost, and how far it has come."""

import json
import os
import re
import time

import pytest

from mwpbench import check_machine, estimate_sweep, run_one, sweep_activity
from mwpbench.files import json_line
from mwpbench.locks import holding
from mwpbench.store.folders import RunFolder
from mwpbench.store.workspace import DiskWorkspace
from mwpbench.tasks import checkup, cost
from mwpbench.tasks.plan import plan
from mwpbench.tasks.train import Train

pytestmark = pytest.mark.usefixtures("plugins")


@pytest.fixture(autouse=True)
def on_the_reference_machine(monkeypatch):
    monkeypatch.setattr(cost, "_slowness_of_this_machine", lambda: 1.0)


@pytest.fixture
def priced(tmp_path, monkeypatch):
    """A method whose cost model says an hour and a gigabyte, or a tenth of an hour on a GPU."""
    (tmp_path / "method").mkdir()
    (tmp_path / "method" / "priced.yaml").write_text(
        "defaults: [scripted, _self_]\ncost: prices:flat"
    )
    (tmp_path / "prices.py").write_text("def flat(run, gpu): return 360 if gpu else 3600, 1e9")
    monkeypatch.setenv("MWPBENCH_PLUGINS", f"{os.environ['MWPBENCH_PLUGINS']}:{tmp_path}")
    return {"method": "priced", "seed": [0, 1, 2]}


def finish(out, seconds, device="cpu"):
    run = run_one({"method": "priced"}, out=out)
    run["seconds"]["total"], run["provenance"]["device"] = seconds, device
    RunFolder.of(out, run["run"]["id"]).result.write_text(json.dumps(run))


def test_finished_runs_leave_the_total_and_set_its_scale(priced, tmp_path, cli):
    before = estimate_sweep(None, priced | {"device": "cpu"}, out=tmp_path)
    assert (before.core_hours, before.gpu_hours, before.disk_gb) == (3, 0, 3)
    finish(tmp_path, 1800)
    cli("--version")  # to drop what the solver has printed
    words = "method=priced", "seed=0,1,2", "device=cpu", "--dry-run", "--json", "--out", tmp_path
    _, out, err = cli("sweep", *words)
    runs = [(run["done"], run["estimated_seconds"]) for run in json.loads(out)]
    assert runs == [(True, 1800), (False, 1800), (False, 1800)]
    assert ["All", "2", "1.00", "0.00", "2.00"] in map(str.split, err.splitlines())
    elsewhere = estimate_sweep(None, priced, out=tmp_path / "new", records=tmp_path)
    assert elsewhere.runs[0]["done"] and not (tmp_path / "new").exists()


def test_a_finished_run_sets_the_scale_by_the_settings_that_it_ran_with(priced, tmp_path):
    """A setting outside the id, such as the precision, can differ between a run and its plan."""
    (tmp_path / "method" / "priced.yaml").write_text(
        "defaults: [scripted, _self_]\ncost: by_setting:price"
    )
    (tmp_path / "by_setting.py").write_text(
        "def price(run, gpu): return 720 * run['checkpoint_minutes'], 0"
    )
    finish(tmp_path, 1800)  # half of its price, at the default of five minutes
    planned = priced | {"device": "cpu", "checkpoint_minutes": 1}
    runs = estimate_sweep(None, planned, out=tmp_path).runs
    assert [run["estimated_seconds"] for run in runs if not run["done"]] == [360, 360]


def test_a_gpu_figure_is_unmeasured_until_a_run_has_finished_on_one(priced, tmp_path):
    def estimate():
        found = estimate_sweep(None, priced, cluster="v100", out=tmp_path)
        return found.gpu_hours, "unmeasured" in found.text

    finish(tmp_path, 1800)
    assert estimate() == (0.2, True)
    finish(tmp_path, 720, "Tesla V100")
    assert estimate() == (0.4, False)


@pytest.mark.parametrize(("requeues", "warned"), [(1, True), (2, False)])
def test_a_run_that_cannot_fit_its_requeues_gets_a_warning(priced, tmp_path, requeues, warned):
    options = {"time": 30, "max_requeues": requeues}
    text = estimate_sweep(None, priced, cluster="cpu", options=options, out=tmp_path).text
    assert ("3 tasks may need more" in text) == warned


@pytest.mark.parametrize(("preset", "fits"), [("paper", True), ("wsfl-paper", False)])
def test_wsfls_search_fits_one_job_of_the_profiles_unless_it_is_the_papers(preset, fits):
    cells = {"dataset": ["math23k", "mathqa"], "method": "wsfl", "preset": preset}
    for spec in plan(None, cells):
        (stage,) = Train(spec).needs
        assert (cost._modelled(stage, gpu=False)[0] < 720 * 60) == fits


def test_a_shared_stage_counts_once_in_the_total_and_in_each_of_its_runs(tmp_path):
    def estimate(method):
        cells = {"method": method, "backbone": ["gts", "hms"], "device": "cpu", "dataset": "svamp"}
        found = estimate_sweep(None, cells, out=tmp_path)
        return found.core_hours * 3600, sum(run["estimated_seconds"] for run in found.runs)

    (training, _), (total, summed) = estimate("ori"), estimate("wsfl")
    assert summed - total == pytest.approx(total - training, abs=0.5) and total > training


def test_a_solver_without_a_cost_model_is_said_to_be_left_out(tmp_path):
    found = estimate_sweep(None, {"method": "spy"}, out=tmp_path)
    assert found.runs[0]["estimated_seconds"] is None and "left out: 1" in found.text


def test_status_shows_a_running_tasks_epoch_validation_and_time_left(tmp_path, cli):
    folder = RunFolder.of(tmp_path, "a-run")
    lines = [
        {"model": "teacher", "epoch": 9, "progress": 1, "seconds": 500},
        {"trained_on": 5, "seconds": 600},
        {"epoch": 1, "validation": 0.25, "progress": 0.1, "seconds": 700},
        {"epoch": 2, "progress": 0.2, "seconds": 800},
    ]
    with holding(folder.lock):
        folder.config.touch()
        folder.history.write_text("".join(map(json_line, lines)))
        os.utime(folder.history, (time.time() - 50,) * 2)
        (task,) = sweep_activity(tmp_path).running
        shown = cli("status", tmp_path)[1]
    assert (task.epoch, task.validation_accuracy) == (2, 0.25) and 730 <= task.seconds_left <= 750
    assert "a-run" in shown and "25.0%" in shown and "0:12:" in shown
    assert not sweep_activity(tmp_path).running


def test_curves_go_to_tensorboard_without_what_an_interruption_undid(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_file_loader")
    folder = RunFolder(tmp_path)

    def workspace():
        return DiskWorkspace(folder, folder.private_stage, 0, bool)

    first = workspace()
    first.log({"epoch": 1, "loss": 3.0})
    first.checkpoint(bytes)
    first.log({"epoch": 2, "loss": 99.0})
    second = workspace()
    second.resume()
    second.log({"epoch": 2, "loss": 2.0})
    (file,) = (tmp_path / "tensorboard").iterdir()
    read = (
        (e.step, value)
        for e in events.EventFileLoader(str(file)).Load()
        for value in e.summary.value
    )
    assert [(step, v.tensor.float_val[0]) for step, v in read if v.tag == "loss"] == [
        (1, 3),
        (2, 2),
    ]


def test_doctor_trains_in_a_job_and_says_what_is_wrong(monkeypatch):
    plan = checkup.plan
    cells = {"backbone": "gts", "method": ["ori", "lbf", "forgetful", "uncompiled"]}
    monkeypatch.setattr(checkup, "plan", lambda *_: plan(None, {"preset": "smoke", **cells}))
    findings = [f for f in check_machine(train=True, quiet=True) if f["subject"] == "training"]
    assert [finding["verdict"] for finding in findings] == ["ok", "problem", "problem"]
    sound, forgetful, uncompiled = (finding["detail"] for finding in findings)
    assert sound.startswith("2 solvers train and resume on cpu")
    assert "Its loss is 184, and 190 on the CPU" in forgetful
    assert "C compiler" in uncompiled and "TORCH_DISABLE_NATIVE_JIT" in uncompiled


def test_more_gpus_take_fewer_days_until_one_run_sets_the_pace(tmp_path):
    runs = {"dataset": "math23k", "preset": "paper", "seed": [0, 1, 2, 3]}
    one, two, many = (estimate_sweep(None, runs, out=tmp_path, gpus=n) for n in (1, 2, 100))
    assert one.days == pytest.approx(one.gpu_hours / 24) and one.gpu_hours > 0
    assert (two.days, many.days) == pytest.approx((one.days / 2, one.days / 4))


def test_the_core_grid_has_the_full_ones_cells_for_under_a_tenth_of_its_cost(tmp_path):
    core, full = (estimate_sweep(grid, out=tmp_path, gpus=1) for grid in ("core", "full"))
    cells = [{(r["dataset"], r["backbone"], r["method"]) for r in e.runs} for e in (core, full)]
    assert cells[0] == cells[1] and core.gpu_hours < full.gpu_hours / 10


def test_the_cost_is_given_by_dataset_backbone_and_method_and_each_adds_up(tmp_path):
    cells = {
        "dataset": ["svamp", "mawps"],
        "backbone": ["gts", "tsn-md"],
        "method": ["ori", "wsfl"],
    }
    found = estimate_sweep(None, cells | {"device": "cpu"}, out=tmp_path)
    table = found.text.partition("Core-hours are")[0]
    _, *parts, _ = (part.splitlines() for part in re.split(r"\n-[- ]+\n", table))
    assert [part[0].split()[0] for part in parts] == ["Dataset", "Backbone", "Method"]
    for lines in parts:
        hours = sum(float(line.split()[-3]) for line in lines)
        assert hours == pytest.approx(found.core_hours, abs=0.02)
