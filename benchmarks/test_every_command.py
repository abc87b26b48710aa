"""Every command on a small and a large dataset of a user's, which are parts of Math23K.

Each is timed as a process, and again in this one, where it is its API function and its printing.
Commands that train are given no epochs, so that only the harness counts.
"""

import json
import shlex
import uuid
from contextlib import chdir

import pytest
from fresh import command
from measuring import rate

import mwpbench
from mwpbench.cli import main

UNTRAINED = "preset=smoke train.epochs=0"
TWO_TRIALS = "--space space.yaml --trials 2"
# `NEW` stands for a name that has not been used.
COMMANDS = {
    "sweep": f"sweep dataset=data.jsonl {UNTRAINED} --out NEW",
    "sweep, all done": "sweep --grid grid.yaml",
    "sweep --dry-run": "sweep dataset=data.jsonl backbone=all --dry-run",
    "run": f"run dataset=data.jsonl {UNTRAINED} --out NEW",
    "tune": f"tune dataset=data.jsonl {UNTRAINED} {TWO_TRIALS} --out NEW --file NEW.yaml",
    "label": f"label data.jsonl {UNTRAINED} --out NEW --file NEW.jsonl",
    "evaluate": "evaluate results:gts+ori --probe shuffled --out NEW",
    "solve": "solve results:gts+ori 小明有9个苹果，吃了4个，还剩几个？",
    "predict": "predict results:gts+ori data.jsonl",
    "status": "status results",
    "cancel": "cancel results",
    "remove": "remove results:gts+ori --dry-run",
    "rescore": "rescore results",
    "list": "list",
    "doctor": "doctor",
    "report": "report results --out NEW",
    "table": "table results",
    "errors": "errors results:gts+ori",
    "compare": "compare results:gts+leap results:gts+ori",
    "check": "check results --save NEW.json",
    "knowledge": "knowledge results:gts+leap --out NEW",
    "score": "score said.jsonl --dataset data.jsonl --split all",
    "data fetch": "data fetch data.jsonl",
    "data audit": "data audit data.jsonl",
    "data export": "data export data.jsonl --split all",
}


@pytest.fixture(scope="module", params=[1000, 20_000])
def folder(request, tmp_path_factory):
    """It has a dataset, responses to its problems, and a finished sweep of two cells."""
    problems = mwpbench.export_dataset("math23k", "train").dropna(subset="equation")
    problems = problems[: request.param]
    made = tmp_path_factory.mktemp("commands")
    with chdir(made), pytest.MonkeyPatch.context() as patch:
        patch.setenv("MWPBENCH_CLUSTER", "local")
        columns = ["id", "text", "equation", "answer"]
        problems[columns].to_json("data.jsonl", orient="records", lines=True)
        responses = "列式：" + problems["equation"] + "。答案是" + problems["answer"].astype(str)
        said = problems[["id"]].assign(response=responses)
        said.to_json("said.jsonl", orient="records", lines=True)
        cells = {"dataset": "data.jsonl", "preset": "smoke", "method": ["ori", "leap"]}
        (made / "grid.yaml").write_text(json.dumps([cells | {"train.epochs": 1}]))
        (made / "space.yaml").write_text("model.dropout: [0.1, 0.2, 0.3]")
        command("sweep", "--grid", "grid.yaml")
        yield made


@pytest.mark.parametrize("name", COMMANDS)
def test_command(race, folder, name):
    def words():
        return shlex.split(COMMANDS[name].replace("NEW", uuid.uuid4().hex))

    def in_this_process():
        assert main(words()) == 0
        return 1

    race.note("seconds as a command", 1 / rate(lambda: command(*words())))
    race.note("seconds from Python", 1 / rate(in_this_process))
