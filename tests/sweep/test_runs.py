"""One run: what a solver is shown, and what is recorded."""

import errno
import fcntl
import json
import re

import pytest
import yaml

from mwpbench import MwpbenchError, run_one
from mwpbench.data.corpus import Corpus
from mwpbench.files import write_once
from mwpbench.store.folders import RunFolder

pytestmark = pytest.mark.usefixtures("plugins")


@pytest.fixture
def spy(tmp_path):
    def run(**settings):
        result = run_one({"method": "spy", **settings}, out=tmp_path)
        return json.loads((tmp_path / "runs" / result["run"]["id"] / "seen.json").read_text())

    return run


def ids(shown):
    return {re.search(r"id='([^']+)'", text)[1] for text in shown}


def test_test_problems_come_without_answers_or_equations(spy):
    seen = spy()
    assert all("equation=Expr" in text for text in seen["train"])
    assert (len(seen["train"]), len(seen["validation"]), len(seen["test"])) == (800, 0, 300)
    assert not any(re.search("answer|equation|correct|Expr", text) for text in seen["test"])


def test_an_answer_only_method_never_sees_an_equation(spy):
    seen = spy(method="answer-spy", select="validation")
    assert seen["validation"] and all("answer=" in text for text in seen["train"])
    assert not re.search("equation|Expr|Slot", json.dumps(seen))


def test_selection_takes_validation_data_from_the_training_part(spy):
    seen = spy(select="validation")
    assert not ids(seen["train"]) & ids(seen["validation"])
    assert ids(seen["train"] + seen["validation"]) == {f"train-{row + 1}" for row in range(800)}
    assert all(name.startswith("test-") for name in ids(seen["test"]))


def test_a_validation_run_never_touches_the_test_set(spy, monkeypatch):
    prepared, prepare = [], Corpus.prepare
    monkeypatch.setattr(Corpus, "prepare", lambda self, p: prepared.append(p) or prepare(self, p))
    seen = spy(validate=True)
    assert set(prepared) == {"train"}
    assert ids(seen["test"]) == ids(seen["validation"])
    assert not ids(seen["test"]) & ids(seen["train"])


def test_the_record(cli, tmp_path):
    status, out, _ = cli("run", "method=scripted", "--out", tmp_path, "seed=2", "--json")
    result = json.loads(out)
    folder = tmp_path / "runs" / result["run"]["id"]
    assert status == 0 and json.loads((folder / "result.json").read_text()) == result
    assert result["format"] == 2 and result["peak_memory_mb"] > 10
    assert {"mwpbench", "libraries", "device", "substitutes"} <= set(result["provenance"])
    lines = [json.loads(line) for line in (folder / "predictions.jsonl").read_text().splitlines()]
    assert {"id", "expression", "answer", "correct"} <= set(lines[0])
    assert result["metrics"]["answer_accuracy"] == sum(line["correct"] for line in lines) / 300
    assert yaml.safe_load((folder / "config.yaml").read_text())["settings"]["method.skill"] == 0.5
    logged = json.loads((folder / "history.jsonl").read_text())
    assert (logged["progress"], logged["loss"]) == (0.5, None)
    assert run_one({"method": "scripted", "seed": 2}, out=tmp_path) == result


def test_a_solver_that_skips_a_question_fails(tmp_path):
    with pytest.raises(MwpbenchError, match="299 predictions for 300 questions"):
        run_one({"method": "short"}, out=tmp_path)
    assert not list(tmp_path.glob("runs/*/result.json"))


def test_run_refuses_an_axis(tmp_path):
    with pytest.raises(MwpbenchError, match="2 runs"):
        run_one({"seed": [0, 1]}, out=tmp_path)


def test_test_problems_in_a_replaced_training_file_are_reported(mirror, tmp_path):
    from mwpbench.data import pins
    from mwpbench.data.sources import fetch

    settings = {"method": "spy", "dataset": "svamp", "dataset.train_file": fetch(pins.SVAMP_TEST)}
    substitutes = run_one(settings, out=tmp_path)["provenance"]["substitutes"]
    assert "holds 1000 of the scored problems" in substitutes["training file"]


def test_where_files_cannot_be_locked_a_run_works_and_its_first_result_stands(
    tmp_path, monkeypatch
):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    result = run_one({"method": "scripted"}, out=tmp_path)
    folder = RunFolder.of(tmp_path, result["run"]["id"])
    folder.publish([], None)
    write_once(folder.result, "a slower copy's")
    assert folder.read_result().as_dict() == result and len(folder.read_predictions()) == 300
    assert not list(folder.path.glob(".*.tmp"))
