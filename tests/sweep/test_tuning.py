"""`tune`: trials on validation data, as ordinary runs."""

import json

import pytest
import yaml

from mwpbench import plan_sweep, read_runs, run_sweep
from mwpbench.config.space import Range, read_space
from mwpbench.tasks.task import execute
from mwpbench.tasks.tuning import plan_studies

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


def test_it_finds_the_peak_resumes_and_writes_a_grid(tune, tmp_path):
    out = tmp_path / "out"
    (first,) = json.loads(tune(6, "seed=0,1")[1])["cells"]
    written = {path: path.stat().st_mtime_ns for path in out.glob("runs/*/result.json")}
    status, printed, _ = tune(16, "seed=0,1")
    (cell,) = json.loads(printed)["cells"]
    assert status == 0 and cell["trials"][:6] == first["trials"] and len(cell["trials"]) == 16
    assert written and all(path.stat().st_mtime_ns == at for path, at in written.items())
    assert all((t["score"] is None) == (t["settings"]["method.width"] == 0) for t in cell["trials"])
    assert cell["score"] == max(t["score"] or 0 for t in cell["trials"])
    assert abs(cell["settings"]["method.rate"] - 3) < 1
    assert cell["untuned"] == pytest.approx(1 / 3, abs=0.01)
    assert set(read_runs(out).split) == {"valid"}

    (block,) = yaml.safe_load((out / "tuned.yaml").read_text())
    assert cell["settings"].items() <= block.items() and len(plan_sweep(out / "tuned.yaml")) == 2
    run_sweep(out / "tuned.yaml", {"seed": 0}, out=tmp_path / "test", quiet=True)
    assert set(read_runs(tmp_path / "test").split) == {"test"}
    assert "with 16 trials: GTS + peaked (" in (tmp_path / "test" / "report" / "toy.md").read_text()


def test_it_says_when_no_trial_reaches_the_defaults(tune, cli, tmp_path):
    (cell,) = json.loads(tune(1, space="method.rate: [9]")[1])["cells"]
    assert cell["settings"] == {"method.rate": 9} and cell["untuned"] > cell["score"]
    flags = "--space", tmp_path / "space.yaml", "--trials", 1, "--out", tmp_path / "out"
    assert "which no trial reached" in cli("tune", *flags, "method=peaked")[1]


def test_each_cell_is_tuned_over_the_settings_that_it_has():
    space = {"method.buffer": Range(1, 9), "model.dropout": Range(0, 0.5)}
    studies = plan_studies({"method": ["ori", "lbf"], "method.fix_rounds": [5, 9]}, space)
    kinds = [{key: type(value) for key, value in s.propose().settings.items()} for s in studies]
    assert kinds == [
        {"model.dropout": float},
        *[{"method.buffer": int, "model.dropout": float}] * 2,
    ]
    assert [study.fixed.get("method.fix_rounds") for study in studies] == [None, 5, 9]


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
