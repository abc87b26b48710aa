"""Steps that are divided to save memory."""

import pytest
import torch
from samples import DROPOUTS
from torch.testing import assert_close

from mwpbaselines.backbones.heads import base
from mwpbaselines.pretend_gpu import pretend_gpu
from mwpbaselines.training import loop
from mwpbench import WorkedExample
from mwpbench.data.toy import generate

NO_CHANCE = {"backbone.teacher_forcing": 1.0, "backbone.mask_rate": 0.0}


def gradients(case, seed=0):
    torch.manual_seed(seed)
    case.model.zero_grad()
    case.method.loss(case.model, case.take()[0], 0.0).backward()
    return {name: p.grad.clone() for name, p in case.model.named_parameters()}


@pytest.mark.parametrize("method", ["ori", "leap-ek"])
def test_a_divided_step_has_the_gradients_of_the_whole(build, backbone, method):
    case = build(backbone, method, NO_CHANCE)
    whole = gradients(case)
    for _ in range(3):
        case.model.use_less_memory()
        assert_close(gradients(case), whole)


def test_a_piece_is_computed_again_with_the_same_dropout_and_noise(build, monkeypatch):
    case = build("gts", "leap", dropout=0.3)
    case.model.use_less_memory()
    recomputed = gradients(case)
    monkeypatch.setattr("mwpbaselines.backbones.pieces.checkpoint", lambda f, *args, **_: f(*args))
    assert_close(recomputed, gradients(case))


def test_on_a_gpu_a_large_step_is_divided_unasked(build, monkeypatch):
    case, sizes = build("gts", device="meta"), []
    force = case.model.head.force
    monkeypatch.setattr(
        case.model.head, "force", lambda m, t, h: sizes.append(len(t.rows)) or force(m, t, h)
    )
    batch, targets = case.take([0, 1])
    monkeypatch.setattr(base, "_LARGEST_PIECE", 1)
    case.model.loss(case.model(batch), targets)
    assert set(sizes) == {1}


@pytest.mark.parametrize("method", ["ori", "mapo", "lbf"])
def test_after_running_out_of_memory_training_ends_with_the_same_weights(
    make_solver, monkeypatch, method
):
    """The error comes in the backward pass, when the method has already changed its buffers."""
    settings = dict.fromkeys(DROPOUTS, 0.0) | {"train.batch_size": 20, "method.pairs_a_step": 16}
    take_step, steps = loop.take_step, []

    def trained(failing):
        def step(model, *others):
            steps.append(model.heads[0].division)
            if len(steps) in failing:
                raise torch.cuda.OutOfMemoryError("CUDA out of memory")
            take_step(model, *others)

        steps.clear()
        monkeypatch.setattr(loop, "take_step", step)
        history = []
        examples = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:40]]
        with pretend_gpu():
            solver = make_solver("gts", method, settings, history=history, device="cuda")
            solver.fit(examples, [])
            weights = {name: value.cpu() for name, value in solver.model.state_dict().items()}
        return weights, [line["epoch"] for line in history if "epoch" in line]

    torch.set_default_dtype(torch.float64)  # Adam would magnify the rounding of tiny gradients
    try:
        whole, divided = trained(failing=()), trained(failing=(2, 3))
        assert_close(divided, whole, rtol=0, atol=1e-6)
        assert steps[-1] == 4
        with pytest.raises(torch.cuda.OutOfMemoryError):
            trained(failing=range(100))
    finally:
        torch.set_default_dtype(torch.float32)
