from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from samples import DROPOUTS, KNOWLEDGE, TINY, WORKED, worked_examples

from mwpbaselines.solver import NeuralSolver
from mwpbench import RunContext
from mwpbench.config.cell import Cell
from mwpbench.config.discovery import config_files


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture
def make_solver(tmp_path):
    """Make an untrained solver at the preset smoke. `scores` are its validation accuracies."""

    def make(backbone, method="ori", settings=(), *, scores=(), history=None, **changed):
        cell, scores = Cell.named("toy", "smoke", backbone, method), iter(scores)
        context = RunContext(
            settings=cell.settings(dict(settings)),
            backbone=cell.backbone.target,
            method=cell.method.target,
            language="en",
            seed=0,
            device="cpu",
            threads=1,
            folder=tmp_path,
            log=([] if history is None else history).append,
            validation_accuracy=lambda _: next(scores),
            knowledge=KNOWLEDGE,
        )
        return NeuralSolver(replace(context, **changed))

    return make


@pytest.fixture
def build(make_solver):
    """Build a small untrained model in double precision, with the sample problems."""

    def make(backbone, method="ori", settings=(), *, dropout=0.0, device="cpu", parsed=True):
        solver = make_solver(
            backbone, method, TINY | dict.fromkeys(DROPOUTS, dropout) | dict(settings)
        )
        examples = worked_examples(parsed)
        torch.manual_seed(0)
        problems = solver.build(examples)
        model = solver.model.double().to(device)
        teacher = build_teacher(make_solver, examples, device) if model.teacher_kind else None
        if teacher:
            model.learn_from(teacher)

        def take(ids=None):
            batch = problems.batch(np.arange(len(WORKED)) if ids is None else np.array(ids), device)
            return batch, solver.method.targets(batch)

        return SimpleNamespace(
            model=model,
            method=solver.method,
            vocabulary=solver.vocabulary,
            teacher=teacher,
            take=take,
            questions=[example.question for example in examples],
            encoded=[model.symbols.encode(example.equation) for example in examples],
        )

    return make


def build_teacher(make_solver, examples, device):
    solver = make_solver("gts", "ori", TINY)
    solver.build(examples)
    return solver.model.double().to(device)


@pytest.fixture(params=config_files("backbone"))
def backbone(request):
    return request.param


@pytest.fixture(params=["ori", "leap", "leap-ek"])
def method(request):
    return request.param
