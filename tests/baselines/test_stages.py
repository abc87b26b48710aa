"""Each stage's entry point, called alone as a job calls it, gives what a run computes."""

import pkgutil
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from mwpbaselines.methods.ori import Ori
from mwpbaselines.methods.teacher import train_teacher
from mwpbaselines.packing import unpack
from mwpbench import Example, MwpbenchError, RunContext, WorkedExample, Workspace
from mwpbench.config.cell import Cell
from mwpbench.data.toy import generate

WORKED = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:40]]
ANSWERS = [Example(example.question, example.answer) for example in WORKED]
ENTRY_POINTS = {
    "search": "mwpbaselines.methods.wsfl:search",
    "enumeration": "mwpbaselines.methods.enumerating:enumerate_formulas",
    "teacher": "mwpbaselines.methods.teacher:train_teacher",
}
# What each stage's config lists. A stage that needed more would change the ids of stored stages.
PREFIXES = {
    "search": (
        "method.",
        "model.min_word_count",
        "model.typed_numbers",
        "model.fp16",
        "decode.max_symbols",
    ),
    "enumeration": (
        *("method.attempts", "method.constants", "method.extra_operators", "method.max_operators"),
        *("method.tolerance", "method.candidates", "method.margin", "method.unused_cost"),
        "decode.max_symbols",
    ),
    "teacher": ("model.", "train.", "decode.max_symbols"),
}


class Recording(Workspace):
    """Keeps each stage's result, and returns a kept one without doing its work."""

    def __init__(self, **results):
        self.results = results

    def stage(self, name, work):
        if name not in self.results:
            self.results[name] = work()
        return self.results[name]


def job_context(stage, cell, folder, history):
    settings = cell.settings({})
    return RunContext(
        settings={key: settings[key] for key in settings if key.startswith(PREFIXES[stage])},
        backbone=cell.backbone.target if stage == "teacher" else None,
        method=None if stage == "teacher" else cell.method.target,
        language="en",
        seed=0,
        device="cpu",
        threads=1,
        folder=folder,
        log=history.append,
        validation_accuracy=None,
    )


def without_times(state):
    """Drop the seconds, which no two searches share, from a stage's unpacked result."""
    if isinstance(state, list):
        return [without_times(entry) for entry in state]
    if not isinstance(state, dict):
        return state
    kept = {key: without_times(value) for key, value in state.items() if key != "seconds"}
    return kept | ({"when": state["when"][..., :1]} if "when" in state else {})


@pytest.mark.parametrize(
    ("stage", "backbone", "method"),
    [
        ("search", "gts", "wsfl"),
        ("enumeration", "gts", "enum"),
        ("teacher", "tsn-md", "ori"),
        ("teacher", "tsn-md", "leap"),
        ("teacher", "tsn-md", "leap-ek"),
    ],
)
def test_a_stage_alone_equals_the_stage_within_a_run(
    make_solver, tmp_path, stage, backbone, method
):
    examples, history = WORKED if stage == "teacher" else ANSWERS, []
    context = job_context(stage, Cell.named("toy", "smoke", backbone, method), tmp_path, history)
    torch.manual_seed(123)  # the stage must seed itself
    alone = pkgutil.resolve_name(ENTRY_POINTS[stage])(examples, context)
    progress = [line["progress"] for line in history]
    assert progress == sorted(progress) and progress[0] >= 0 and progress[-1] == 1

    workspaces, runs = (Recording(), Recording(**{stage: alone})), []
    for workspace in workspaces:
        runs.append(make_solver(backbone, method, {"method.alpha": 0}, workspace=workspace))
        runs[-1].fit(examples, [])
    results = (without_times(unpack(workspace.results[stage])) for workspace in workspaces)
    assert_close(*results, rtol=0, atol=0)
    assert_close(*(run.model.state_dict() for run in runs), rtol=0, atol=0)


def test_the_teachers_stage_needs_equations_and_skips_a_backbone_without_a_teacher(tmp_path):
    context = job_context("teacher", Cell.named("toy", "smoke", "tsn-md", "ori"), tmp_path, [])
    with pytest.raises(MwpbenchError, match="none of the 40 training problems"):
        train_teacher([replace(example, equation=None) for example in WORKED], context)
    assert not train_teacher(WORKED, replace(context, backbone="mwpbaselines.backbones.gts:GTS"))


def test_a_method_may_keep_the_start_of_the_progress_bar_for_itself(make_solver, monkeypatch):
    monkeypatch.setattr(Ori, "share_before_training", 0.5)
    history = []
    make_solver("gts", history=history).fit(WORKED, [])
    assert [line["progress"] for line in history[1:]] == [0.75, 1]
