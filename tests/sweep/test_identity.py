"""The same id means the same experiment: a user's code is in it, and jobs run that code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mwpbaselines
import mwpbench
from mwpbench import MwpbenchError, plan_sweep, read_runs, run_one, write_report
from mwpbench.config.modules import Module
from mwpbench.tasks.plan import plan
from mwpbench.tasks.task import execute
from mwpbench.tasks.train import Train

SOLVER = """\
from mwpbench import Prediction


class Fixed:
    def __init__(self, context):
        self.file = context.folder / "model.txt"

    def fit(self, train, validation):
        import os

        self.file.write_text(os.environ.get("MODEL", "the usual"))

    def load(self):
        pass

    def predict(self, questions):
        from formulas.chosen import FORMULA

        return [Prediction(expression=FORMULA) for _ in questions]
"""
CONFIG = (
    "supervision: answers\nstandalone: true\nsolver: fixed:Fixed\nsettings: {method: {rate: 0.1}}"
)
MINE = {"method": "mine"}


class Plugin:
    """A method whose formula is in a module of its own, which it imports only to predict."""

    def __init__(self, folder):
        self.folder = folder
        self._clock = 1_800_000_000
        self.write("fixed.py", SOLVER)
        self.write("formulas/chosen.py", "FORMULA = 'N0 + N1'")
        self.write("method/mine.yaml", CONFIG)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self._clock += 60
        os.utime(path, (self._clock, self._clock))

    def edit(self):
        self.write("formulas/chosen.py", "FORMULA = 'N0 * N1'")


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path / "plugin"))
    return Plugin(tmp_path / "plugin")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run_id(**overrides):
    (run,) = plan_sweep(None, MINE | overrides)
    return run["id"]


def formula_of(out, run):
    return mwpbench.read_predictions(out / "runs" / run)["expression"][0].split()[1]


def test_code_is_in_the_id_but_comments_layout_and_unused_files_are_not(plugin):
    first = run_id()
    plugin.write("formulas/chosen.py", '"""A docstring."""\n\nFORMULA = (\n  "N0 + N1"  # a sum\n)')
    plugin.write("unused.py", "print(")
    assert run_id() == first
    plugin.edit()
    assert run_id() != first


def test_what_a_config_calls_and_gives_is_in_the_id(plugin):
    plugin.write("fixed.py", f"{SOLVER}\n\nclass Other(Fixed): ...")
    ids = {run_id()}
    for old, new in ("Fixed", "Other"), ("answers", "equations"):
        plugin.write("method/mine.yaml", CONFIG.replace(old, new))
        ids.add(run_id())
    assert len(ids) == 3


def test_a_mistake_in_the_code_is_named_before_any_job(plugin):
    plugin.write("formulas/chosen.py", "\nFORMULA = (")
    with pytest.raises(MwpbenchError, match=r"chosen\.py, line 2: it is not valid Python"):
        run_id()


@given(
    st.lists(
        st.sampled_from(["1", "1.0", "True", "'1'", "b'1'", "-1", "[1]", "f'{1}'"]),
        min_size=2,
        max_size=2,
    )
)
def test_two_sources_have_one_digest_only_if_they_mean_the_same(values):
    one, other = (Module("m", Path("m.py"), f"x = {value}".encode(), 0) for value in values)
    assert (one.digest == other.digest) == (values[0] == values[1])


def test_an_edit_makes_a_cell_of_its_own_which_is_named_by_when_it_was_saved(plugin, out):
    old = run_one(MINE, out=out)["run"]["id"]
    plugin.edit()
    new = [run_one(MINE | {"seed": seed}, out=out)["run"]["id"] for seed in (0, 1)]
    assert [formula_of(out, run) for run in (old, *new)] == ["+", "*", "*"]
    board = write_report(out).leaderboard.query("metric == 'answer_accuracy'")
    assert dict(zip(board["variant"], board["seeds"], strict=True)) == {
        "code=2027-01-15T08:02:00": 1,
        "code=2027-01-15T08:04:00": 2,
    }
    with pytest.raises(MwpbenchError, match="could be any of 2 cells"):
        mwpbench.read_predictions(f"{out}:mine")
    assert mwpbench.remove(f"{out}:mine code=2027-01-15T08:02:00") == [old]
    assert set(read_runs(out)["variant"]) == {""}


def test_a_queued_job_runs_the_code_that_it_was_planned_with(plugin, out):
    (task,) = map(Train, plan(None, MINE))
    plugin.edit()
    task.enlist(out)
    execute(task, out)
    assert formula_of(out, task.id) == "+"


def test_a_changed_default_is_named_in_both_rows(plugin, out):
    run_one(MINE, out=out)
    plugin.write("method/mine.yaml", CONFIG.replace("0.1", "0.2"))
    run_one(MINE, out=out)
    run_one(MINE | {"method.rate": 0.3}, out=out)
    runs = read_runs(out)
    assert list(runs["variant"]) == [f"method.rate={rate}" for rate in runs["method.rate"]]
    assert list(runs["method.rate"]) == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("change", ["code", "version"])
def test_a_run_is_not_evaluated_by_other_code(plugin, out, change):
    run_one(MINE, out=out)
    if change == "code":
        plugin.edit()
    else:
        plugin.write("method/mine.yaml", f"{CONFIG}\nversion: 2")
    with pytest.raises(MwpbenchError, match="only by the code that trained them"):
        mwpbench.evaluate(out, probes="shuffled", quiet=True)


def test_an_evaluation_goes_with_the_weights_that_it_used(plugin, out, monkeypatch):
    run = run_one(MINE, out=out)["run"]["id"]
    (scored,) = mwpbench.evaluate(out, probes="shuffled", quiet=True).scores
    shutil.rmtree(out / "runs" / run)
    monkeypatch.setenv("MODEL", "another")
    model = run_one(MINE, out=out)["model"]
    assert "shuffled" not in write_report(out).text
    assert "shuffled" in mwpbench.evaluate(out, probes="shuffled", quiet=True).report.text
    again = json.loads((out / "runs" / scored["id"] / "result.json").read_text())
    assert again["run"]["evaluation"]["model"] == model


def test_a_failed_run_makes_way_once_its_code_is_mended(plugin, out):
    plugin.write("formulas/chosen.py", "raise ValueError('a slip')")
    with pytest.raises(MwpbenchError, match="a slip"):
        run_one(MINE, out=out)
    assert "Unfinished" in write_report(out).text
    plugin.edit()
    run_one(MINE, out=out)
    report = write_report(out)
    assert "Unfinished" not in report.text and len([*report.folder.glob("records/*.json")]) == 1


EDITING_A_CHECKOUT = """
import json, pathlib, sys
import mwpbench
from mwpbench.tasks.plan import plan
from mwpbench.tasks.task import execute
from mwpbench.tasks.train import Train

def ids():
    return [run["id"] for run in mwpbench.plan_sweep(None, {"method": ["ori", "leap"]})]

leap = pathlib.Path("mwpbaselines/knowledge/prior.py")
released = ids()
(queued,) = map(Train, plan(None, {"method": "leap"}))
leap.write_text(leap.read_text() + "# a remark")
remarked = ids()
leap.write_text(leap.read_text() + "\\n_PAIRS = 7")
execute(queued, pathlib.Path("out"))
print(json.dumps([released, remarked, ids(), queued.folder(pathlib.Path("out")).read_failure()]))
"""


def test_edited_baselines_count_as_a_plugin_does_and_stop_their_queued_jobs(tmp_path):
    shutil.copytree(Path(mwpbaselines.__file__).parent, tmp_path / "mwpbaselines")
    printed = subprocess.check_output([sys.executable, "-c", EDITING_A_CHECKOUT], cwd=tmp_path)
    released, remarked, edited, failure = json.loads(printed)
    assert remarked == released
    assert edited[0] == released[0] and edited[1] != released[1]
    assert "the code of LeAp has changed since this was planned" in failure


def score(out, **overrides):
    return run_one(MINE | overrides, out=out)["metrics"]["answer_accuracy"]


def test_forcing_a_run_again_and_again_loses_no_result(plugin, out):
    score(out)
    write_report(out)
    for _ in range(2):
        run_one(MINE, out=out, force=True)
    assert len([*out.glob("removed/runs/*/result.json")]) == 2
    (record,) = out.glob("report/records/*.json")
    assert json.loads(record.read_text()) == run_one(MINE, out=out)


def test_a_module_that_the_user_imported_before_an_edit_is_loaded_anew(plugin, out, tmp_path):
    program = f"""
import pathlib, sys, mwpbench
sys.path.insert(0, {str(plugin.folder)!r})
import formulas.chosen
pathlib.Path(formulas.chosen.__file__).write_text("FORMULA = 'N0 * N1'")
print(mwpbench.run_one({MINE})["metrics"]["answer_accuracy"])
"""
    before = score(out)
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert float(said) == score(out) != before


def test_an_edited_settings_class_is_read_anew(plugin):
    declared = """
from mwpbench import Settings, setting

class Own(Settings, prefix="method"):
    weight: float = setting({}, "A weight.")
"""
    plugin.write("method/mine.yaml", CONFIG + "\ndeclares: [own:Own]")
    for default in 0.25, 0.75:
        plugin.write("own.py", declared.format(default))
        assert plan(None, MINE)[0].settings["method.weight"] == default


def test_a_helper_that_is_found_through_sys_path_is_in_the_id(plugin, out):
    lines = f"import sys\nsys.path.insert(0, {str(plugin.folder / 'lib')!r})\n"
    plugin.write("fixed.py", lines + SOLVER.replace("formulas.chosen", "far_helper"))
    scores = set()
    for formula in "N0 + N1", "N0 * N1":
        plugin.write("lib/far_helper.py", f"FORMULA = {formula!r}")
        scores.add(score(out))
    assert len(scores) == len(read_runs(out)) == 2


STAGED = CONFIG + "\nstages: {notes: {target: 'fixed:note', settings: [method.]}}"
NOTE = "\n\ndef note(examples, context):\n    return b'made'\n"


def test_what_a_stage_may_read_is_in_the_id(plugin):
    plugin.write("fixed.py", SOLVER + NOTE)
    ids = set()
    for prefix in "decode.", "method.":
        plugin.write("method/mine.yaml", STAGED.replace("[method.]", f"[{prefix}]"))
        ids.add(plan(None, MINE)[0].id)
    assert len(ids) == 2


def test_force_does_a_users_stage_again(plugin, out):
    plugin.write("fixed.py", SOLVER + NOTE)
    plugin.write("method/mine.yaml", STAGED)
    score(out)
    (stage,) = out.glob("stages/*")
    run_one(MINE, out=out, force=True)
    assert stage.exists() and (out / "removed" / "stages" / stage.name).exists()


def test_a_variant_that_becomes_the_default_renames_both_rows(plugin, out):
    score(out)
    score(out, **{"method.rate": 0.5})
    plugin.write("method/mine.yaml", CONFIG.replace("0.1", "0.5"))
    score(out)
    assert sorted(read_runs(out)["variant"]) == ["method.rate=0.1", "method.rate=0.5"]


def test_a_preset_that_was_edited_between_two_methods_makes_them_no_fair_pair(plugin, out):
    solver = "supervision: answers\nsolver: fixed:Fixed\nbaseline: base"
    for method, epochs in ("base", 1), ("new", 9):
        preset = f"defaults: [smoke, _self_]\nsettings: {{train: {{epochs: {epochs}}}}}"
        plugin.write("preset/own.yaml", preset)
        plugin.write(f"method/{method}.yaml", solver)
        score(out, preset="own", method=method)
    rows = write_report(out).leaderboard.query("metric == 'answer_accuracy'")
    assert sorted(rows["variant"]) == ["train.epochs=1", "train.epochs=9"]
    assert rows["baseline"].isna().all()


def test_a_run_without_a_digest_is_not_probed_by_code_that_answers_otherwise(plugin, out):
    score(out)
    (path,) = out.glob("runs/*/result.json")
    result = json.loads(path.read_text())
    del result["run"]["code"]
    path.write_text(json.dumps(result))
    plugin.edit()
    (failure,) = mwpbench.evaluate(out, probes="numbers", quiet=True).status.failures
    assert "has been edited since it was trained" in str(failure)


def test_so_does_a_backbone_that_was_edited_between_them(plugin, out):
    plugin.write("backbone/own.yaml", "target: network:Network")
    for method, width in ("base", 1), ("new", 2):
        plugin.write("network.py", f"Network = {width}")
        plugin.write(
            f"method/{method}.yaml", "supervision: answers\nsolver: fixed:Fixed\nbaseline: base"
        )
        score(out, backbone="own", method=method)
    rows = write_report(out).leaderboard.query("metric == 'answer_accuracy'")
    assert rows["variant"].str.startswith("code=").all() and rows["variant"].is_unique
    assert rows.set_index("method")["baseline"].isna()["new"]
