"""`tune`: trials on validation data, as ordinary runs."""

import json
import re
from dataclasses import replace

import pytest
import yaml

from mwpbench import (
    MwpbenchError,
    Prediction,
    load_problems,
    plan_sweep,
    read_predictions,
    read_runs,
    run_sweep,
    write_report,
)
from mwpbench.config.components import load_component
from mwpbench.config.discovery import import_target
from mwpbench.config.space import Range, read_space
from mwpbench.data.catalog import DATASETS
from mwpbench.tasks.plan import plan
from mwpbench.tasks.task import execute
from mwpbench.tasks.train import Train
from mwpbench.tasks.tuning import Study, plan_tunings

SPACE = "method:\n  rate: {low: 1e-1, high: 30, log: true}\n  width: [0, 1, 2]\n"


@pytest.fixture
def tune(plugins, cli, tmp_path, monkeypatch):
    def in_this_process(tasks, out, *_):
        for task in tasks:
            task.enlist(out)
            execute(task, out)

    def call(trials, *words, space=SPACE):
        (tmp_path / "space.yaml").write_text(space)
        flags = "--space", tmp_path / "space.yaml", "--trials", trials, "--out", tmp_path / "out"
        return cli("tune", *flags, "method=peaked", *words, "--json")

    monkeypatch.setattr("mwpbench.api.tune.run_here", in_this_process)
    return call


def test_it_climbs_resumes_and_writes_a_grid(tune, tmp_path):
    out = tmp_path / "out"
    (first,) = json.loads(tune(6, "seed=0,1")[1])["cells"]
    written = {path: path.stat().st_mtime_ns for path in out.glob("runs/*/result.json")}
    status, printed, _ = tune(16, "seed=0,1")
    (cell,) = json.loads(printed)["cells"]
    assert status == 0 and cell["trials"][:6] == first["trials"] and len(cell["trials"]) == 16
    assert written and all(path.stat().st_mtime_ns == at for path, at in written.items())
    assert all((t["score"] is None) == (t["settings"]["method.width"] == 0) for t in cell["trials"])
    assert cell["score"] == max(t["score"] or 0 for t in cell["trials"])
    drawn, learned = (
        sum(t["score"] or 0 for t in part) for part in (cell["trials"][:8], cell["trials"][8:])
    )
    assert learned > drawn and cell["score"] > cell["untuned"]
    assert cell["untuned"] == pytest.approx(1 / 3, abs=0.01)
    assert set(read_runs(out).split) == {"valid"}

    (block,) = yaml.safe_load((out / "tuned.yaml").read_text())
    assert cell["settings"].items() <= block.items() and len(plan_sweep(out / "tuned.yaml")) == 2
    run_sweep(out / "tuned.yaml", {"seed": 0}, out=tmp_path / "test", quiet=True)
    assert set(read_runs(tmp_path / "test").split) == {"test"}
    assert "with 16 trials: GTS + peaked (" in (tmp_path / "test" / "report" / "toy.md").read_text()


def test_the_defaults_win_unless_a_trial_beats_them(tune, cli, tmp_path):
    (cell,) = json.loads(tune(2, space="method.rate: [9, 5]")[1])["cells"]  # 5 ties with them
    assert cell["settings"] == {} and cell["score"] == cell["untuned"]
    assert plan_sweep(tmp_path / "out" / "tuned.yaml") == plan_sweep(None, {"method": "peaked"})
    flags = "--space", tmp_path / "space.yaml", "--trials", 1, "--out", tmp_path / "out"
    assert "its defaults, which no trial beat" in cli("tune", *flags, "method=peaked")[1]


@pytest.fixture
def folds(monkeypatch):
    """The toy's training part as three folds. `Peaked` does best in fold k at the rate 2 + k."""
    toy = DATASETS["toy"]
    parts = {"all": toy.parts["train"]}
    dataset = replace(toy, name="folds", parts=parts, fold_sizes=(200, 300, 300))
    monkeypatch.setitem(DATASETS, "folds", dataset)

    def predict(solver, questions):
        fold = int(re.search(r"_f(\d)_", solver.folder.name)[1])
        right = len(questions) / (1 + abs(solver.settings["method.rate"] - 2 - fold))
        answers = [solver.known.get(q.id) if at < right else None for at, q in enumerate(questions)]
        return [Prediction(answer=answer) for answer in answers]

    def start(solver, context):
        solver.settings = context.settings
        solver.folder = context.folder

    peaked = import_target(str(load_component("method", "peaked").solver))
    monkeypatch.setattr(peaked, "__init__", start)
    monkeypatch.setattr(peaked, "predict", predict)


def test_each_fold_has_a_winner_that_never_met_its_test_problems(tune, folds, tmp_path):
    out = tmp_path / "out"
    cells = json.loads(tune(10, "dataset=folds", space="method.rate: [2, 3, 4]")[1])["cells"]
    assert [(c["fold"], c["settings"]["method.rate"]) for c in cells] == [(0, 2), (1, 3), (2, 4)]
    for run in read_runs(out).itertuples():
        tested = {problem.question.id for problem in load_problems("folds", "test", run.fold)}
        assert tested.isdisjoint(read_predictions(run.folder)["id"])

    runs = [Train(spec) for spec in plan(out / "tuned.yaml", {"seed": [0, 1]})]
    assert [run.spec.settings["method.rate"] for run in runs] == [2, 3, 4] * 2
    for run in runs:
        execute(run, tmp_path / "test")
    report = write_report(tmp_path / "test")
    assert "GTS + peaked (tuned=by-fold)" in report.text and "on 800 problems" in report.text
    assert report.leaderboard["rank"].eq(1).all()
    (page,) = report.folder.glob("cells/*.md")
    assert "fold 0: 2.0; fold 1: 3.0; fold 2: 4.0" in page.read_text()


def test_a_folds_winner_serves_no_other_fold_or_dataset(tune, folds, tmp_path):
    tune(4, "dataset=folds", "fold=1,2", space="method.rate: [3, 4]")
    grid = tmp_path / "out" / "tuned.yaml"
    assert [run["fold"] for run in plan_sweep(grid)] == [1, 2]
    assert {run["variant"] for run in plan_sweep(grid, {"method.rate": 7})} == {"method.rate=7.0"}
    with pytest.raises(MwpbenchError, match="fold 0 has no settings"):
        plan_sweep(grid, {"fold": 0})
    with pytest.raises(MwpbenchError, match="their own dataset"):
        plan_sweep(grid, {"dataset": "toy"})
    before = plan_sweep(grid)
    grid.write_text(grid.read_text().replace("method.rate: 4", "method.rate: 5"))
    assert {run["id"] for run in before}.isdisjoint(run["id"] for run in plan_sweep(grid))


def test_a_later_call_keeps_other_winners_and_edits(tune, tmp_path):
    grid = tmp_path / "out" / "tuned.yaml"
    tune(1, space="method.rate: [3]")
    edited = grid.read_text().replace("rate: 3", "rate: 3.5  # mine")
    grid.write_text(edited, encoding="utf-16")
    tune(1, "backbone=hms", space="method.rate: [3]")
    tune(2, "backbone=hms", space="method.rate: [3]")
    assert grid.read_text().startswith(edited)
    blocks = yaml.safe_load(grid.read_text())
    assert [(b["backbone"], b["tuning_trials"]) for b in blocks] == [("gts", 1), ("hms", 2)]


def test_stored_trials_are_used_whatever_optuna_would_propose(tune, monkeypatch):
    first = json.loads(tune(3)[1])["cells"][0]["trials"]
    other = {"method.rate": 0.5, "method.width": 1}
    monkeypatch.setattr(Study, "propose", lambda study: other)
    second = json.loads(tune(4)[1])["cells"][0]["trials"]
    assert second[:3] == first and second[3]["settings"] == other


def test_each_cell_is_tuned_over_the_settings_that_it_has():
    space = {"method.buffer": Range(1, 9), "model.dropout": Range(0, 0.5)}
    tunings = plan_tunings({"method": ["ori", "lbf"], "method.fix_rounds": [5, 9]}, space)
    proposed = [tuning.studies[0].propose() for tuning in tunings]
    assert [{key: type(value) for key, value in settings.items()} for settings in proposed] == [
        {"model.dropout": float},
        *[{"method.buffer": int, "model.dropout": float}] * 2,
    ]
    assert [tuning.fixed.get("method.fix_rounds") for tuning in tunings] == [None, 5, 9]


@pytest.mark.parametrize(
    ("space", "words", "message"),
    [
        ("seed: [1, 2]", [], "seed cannot be tuned"),
        ("method.rat: [1]", [], "Did you mean 'method.rate'"),
        ("method.rate: {low: 1, high: 101}", [], "at most 100"),
        ("method.rate: {low: 0, high: 1, log: true}", [], "under log a low above 0"),
        ("method.rate: {low: 1, hi: 2}", [], "unknown field `hi`"),
        ("method.rate: 3", [], "a list of choices"),
        ("method.width: {low: 0.5, high: 2}", [], "a whole number"),
        ("", [], "a space maps settings"),
        (SPACE, ["validate=false"], "always scores on validation data"),
        (SPACE, ["method.rate=2"], "the space has it"),
    ],
)
def test_mistakes_are_refused_before_any_run(tune, tmp_path, space, words, message):
    status, _, error = tune(2, *words, space=space)
    assert status == 2 and message in error and not (tmp_path / "out").exists()


def test_it_overwrites_no_file_of_the_users_and_needs_one_finished_trial(tune, tmp_path):
    assert "is left as it is" in tune(1, "--file", tmp_path / "space.yaml")[2]
    assert "every trial of toy, GTS + peaked has failed" in tune(1, space="method.width: [0]")[2]


def test_a_space_as_an_editor_saves_it(tmp_path):
    (tmp_path / "space.yaml").write_text(SPACE.replace("\n", "\r\n"), encoding="utf-16")
    assert read_space(tmp_path / "space.yaml") == {
        "method.rate": Range(0.1, 30, log=True),
        "method.width": [0, 1, 2],
    }
