"""The CPU's compiled loops and trimmed batches, against the tensor code that a GPU runs."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mwpbaselines.kernels import fused, trimming
from mwpbaselines.kernels.compiling import vector_kernel
from mwpbaselines.kernels.fused.scalars import elu, sigmoid, tanh
from mwpbaselines.settings.neural import DecodeSettings


def outcome(case, *, training=False):
    torch.manual_seed(0)
    model, (batch, targets) = case.model.train(training), case.take()
    memory = model(batch)
    loss = model.loss(memory, targets)
    first, again = (
        torch.autograd.grad(loss, list(model.parameters()), retain_graph=True) for _ in range(2)
    )
    assert all(map(torch.equal, first, again))
    return loss, first, model.eval().decode(memory, DecodeSettings(3, 9)).symbols


@pytest.mark.parametrize(("method", "training"), [("ori", True), ("leap", False)])
def test_compiled_loops_give_the_same_loss_gradients_and_output(
    build, backbone, method, training, monkeypatch
):
    settings = {"model.hidden": 37, "model.dropout": 0, "method.test_edges": "expected"}
    case = build(backbone, method, settings)
    for model in case.model, *getattr(case.model, "_teacher", ()):
        model.float()
    expected = outcome(case, training=training)
    monkeypatch.setattr(fused, "MIN_WIDTH", 1)
    fast = outcome(case, training=training)
    assert_close(fast, expected, rtol=1e-4, atol=1e-5)
    same_bits = all(map(torch.equal, fast[1], expected[1]))
    assert same_bits == ((backbone, method) == ("seq2seq", "ori"))  # which has no such loop


def test_trimming_gives_the_same_loss_gradients_and_output(build, backbone, monkeypatch):
    case = build(backbone, "leap", {"method.test_edges": "expected"})
    expected, lengths = outcome(case), case.take()[0].lengths
    assert len(list(trimming._groups(lengths))) == 1
    monkeypatch.setattr(trimming, "_MIN_SAVING", 3)
    assert len(list(trimming._groups(lengths))) > 2
    assert_close(outcome(case), expected)


def test_the_activation_functions_are_right_to_single_precision():
    @vector_kernel
    def squash(x, results):
        for at in range(len(x)):
            results[:, at] = tanh(x[at]), sigmoid(x[at]), elu(x[at])

    x = np.append(np.linspace(-30, 30, 200_001), [1e30, np.inf, -np.inf, np.nan]).astype("f")
    results, exact = np.empty((3, len(x)), "f"), torch.from_numpy(x).double()
    squash(x, results)
    expected = exact.tanh(), exact.sigmoid(), torch.nn.functional.elu(exact)
    np.testing.assert_allclose(results, expected, rtol=0, atol=1e-6)
