"""Real runs that are interrupted, share stages, or lose their gold equations."""

import errno
import itertools
import json
import shutil
from contextlib import suppress
from dataclasses import replace

import pytest

from mwpbench.data.corpus import Corpus
from mwpbench.data.toy import generate
from mwpbench.store import workspace
from mwpbench.store.workspace import Stopped
from mwpbench.tasks.plan import plan
from mwpbench.tasks.stage import shared_stages
from mwpbench.tasks.task import execute, task_graph
from mwpbench.tasks.train import Train


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    """The problems that runs are given, by part: a few of the toy set's."""
    parts = {"train": generate("train")[:100], "test": generate("test")[:30]}
    monkeypatch.setattr(Corpus, "load", lambda _, part: parts[part])
    return parts


def run_of(backbone, method, settings=()):
    cell = {"preset": "smoke", "backbone": backbone, "method": method, "device": "cpu"}
    return Train(plan(None, cell | dict(settings))[0])


def perform(run, out, must_stop=lambda: False):
    """Do a run's stages and then the run, as an executor would."""
    for task in task_graph([run], out):
        task.enlist(out)
        execute(task, out, must_stop=must_stop)
    return run.folder(out)


def timeless(value):
    if not isinstance(value, dict):
        return value
    return {
        key: timeless(inner) for key, inner in value.items() if key not in ("seconds", "reached")
    }


def outcome(folder):
    assert folder.done, folder.read_failure()
    records = [path for path in (folder.search, folder.path / "knowledge.json") if path.exists()]
    return {
        "predictions": folder.predictions.read_text(),
        "weights": (folder.path / "weights.safetensors").read_bytes(),
        "history": [*map(timeless, folder.read_history())],
        **{path.name: timeless(json.loads(path.read_text())) for path in records},
    }


def stop_after(run, out, steps):
    calls = itertools.count()
    with suppress(Stopped):
        return perform(run, out, must_stop=lambda: next(calls) >= steps)


@pytest.mark.parametrize(
    ("backbone", "method", "settings"),
    [
        ("tsn-md", "ori", {"select": "validation"}),
        ("seq2seq", "leap", {}),
        ("tsn-md", "wsfl", {"method.searches": 40, "method.tries": 2, "method.refill": True}),
        (
            "gts",
            "wsfl",
            {"method.searches": 40, "method.respell": True, "method.policy_dropout": 0.3},
        ),
        ("seq2seq", "reinforce", {"method.baseline": "average"}),
        ("gts", "reinforce", {}),
        ("gts", "mapo", {}),
        ("multi-ed", "enum", {"method.settled_after": 0.7, "method.sure": 1}),
        ("gts", "lbf", {"method.pairs_a_step": 16}),
    ],
)
def test_an_interrupted_run_ends_as_an_undisturbed_one(tmp_path, backbone, method, settings):
    run, stops = run_of(backbone, method, settings | {"train.epochs": 3}), 0
    while not (folder := stop_after(run, tmp_path / "cut", steps=5)):
        stops += 1
        assert stops < 40
    assert stops >= 2
    assert outcome(folder) == outcome(perform(run, tmp_path / "whole"))
    assert not list(tmp_path.rglob("checkpoint.bin"))


def test_a_checkpoint_that_is_not_whole_or_cannot_be_written_loses_only_time(tmp_path, monkeypatch):
    run = run_of("seq2seq", "mapo", {"checkpoint_minutes": 0})
    expected = outcome(perform(run, tmp_path / "whole"))
    stop_after(run, tmp_path / "cut", steps=5)
    shutil.copytree(tmp_path / "cut", tmp_path / "full")
    cut = run.folder(tmp_path / "cut")
    cut.checkpoint.write_bytes(cut.checkpoint.read_bytes()[:-9])
    (cut.path / ".checkpoint.bin.1234.tmp").write_bytes(b"half")
    assert outcome(perform(run, tmp_path / "cut")) == expected
    assert not list(cut.path.glob(".*.tmp"))

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(workspace, "write_checkpoint", no_room)
    assert outcome(perform(run, tmp_path / "full")) == expected


@pytest.mark.parametrize("method", ["wsfl", "reinforce", "mapo", "lbf", "enum"])
def test_deleting_every_gold_equation_changes_no_prediction(toy, tmp_path, method):
    worked = outcome(perform(run_of("gts", method), tmp_path / "worked"))
    toy["train"] = [replace(problem, equation=None) for problem in toy["train"]]
    bare = outcome(perform(run_of("gts", method), tmp_path / "bare"))
    assert all(worked[part] == bare[part] for part in ("predictions", "weights", "history"))
    assert worked["search.json"]["finds"]["judged"][-1] > 0
    assert bare["search.json"]["finds"]["judged"][-1] == 0


def test_a_search_that_another_backbone_began_is_finished_and_counted_alike(tmp_path):
    first, second = run_of("gts", "wsfl"), run_of("seq2seq", "wsfl")
    assert not stop_after(first, tmp_path / "shared", steps=6)
    folders = [perform(run, tmp_path / "shared") for run in (second, first)]
    assert len(list((tmp_path / "shared" / "stages").iterdir())) == 1
    assert outcome(folders[1]) == outcome(perform(first, tmp_path / "alone"))
    finds = [json.loads(folder.search.read_text())["finds"]["seconds"] for folder in folders]
    assert finds[0][:-1] == finds[1][:-1]
    assert all(f.read_result().seconds.total > finds[0][-2] > 0 for f in folders)


def test_which_runs_share_a_stage():
    def stages(name, **overrides):
        given = {key.replace("__", "."): value for key, value in overrides.items()}
        found = (shared_stages(spec).get(name) for spec in plan(None, given))
        return len({stage.id for stage in found if stage})

    assert stages("search", method="wsfl", backbone="all", train__epochs=[1, 2]) == 1
    assert stages("search", method="wsfl", dataset="mawps", seed=[0, 1], method__beta=[1, 2]) == 20
    assert stages("search", method="wsfl", validate=[True, False]) == 2
    assert stages("search", method="wsfl", method__policy="backbone") == 0
    assert stages("teacher", backbone="tsn-md", method="all") == 1
    assert stages("teacher", backbone="tsn-md", train__epochs=[1, 2]) == 2
