"""The CPU's compiled loops and trimmed batches, against the tensor code that a GPU runs."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mwpbaselines.kernels import fused, trimming
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import sigmoid, tanh
from mwpbaselines.settings import DecodeSettings


def outcome(case):
    model, (batch, targets) = case.model.eval(), case.take()
    memory = model(batch)
    loss = model.loss(memory, targets)
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    return loss, gradients, model.decode(memory, DecodeSettings(3, 9)).symbols


@pytest.mark.parametrize("method", ["ori", "leap"])
def test_compiled_loops_give_the_same_loss_gradients_and_output(
    build, backbone, method, monkeypatch
):
    case = build(backbone, method, {"model.hidden": 37, "method.test_edges": "expected"})
    case.model.float()
    expected = outcome(case)
    monkeypatch.setattr(fused, "MIN_WIDTH", 1)
    fast = outcome(case)
    assert_close(fast, expected, rtol=1e-4, atol=1e-5)
    same_bits = all(map(torch.equal, fast[1], expected[1]))
    assert same_bits == (backbone == "seq2seq")  # it has neither a GRU nor additive attention


def test_trimming_gives_the_same_loss_gradients_and_output(build, backbone, monkeypatch):
    case = build(backbone, "leap", {"method.test_edges": "expected"})
    expected, lengths = outcome(case), case.take()[0].lengths
    assert len(list(trimming._groups(lengths))) == 1
    monkeypatch.setattr(trimming, "_MIN_SAVING", 3)
    assert len(list(trimming._groups(lengths))) > 2
    assert_close(outcome(case), expected)


def test_the_squashing_functions_are_right_to_single_precision():
    @vector_kernel
    def squash(x, results):
        for at in range(len(x)):
            results[0, at], results[1, at] = tanh(x[at]), sigmoid(x[at])

    x = np.append(np.linspace(-30, 30, 200_001), [1e30, np.inf, -np.inf, np.nan]).astype("f")
    results, exact = np.empty((2, len(x)), "f"), torch.from_numpy(x).double()
    squash(x, results)
    np.testing.assert_allclose(results, [exact.tanh(), exact.sigmoid()], rtol=0, atol=1e-6)
