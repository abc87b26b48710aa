"""`train.bf16`. The processor need not have bfloat16: torch can do without, slowly."""

import pytest
import torch
from samples import TWENTY
from torch.testing import assert_close

from mwpbaselines.kernels import products
from mwpbaselines.kernels.products import bf16_products
from mwpbaselines.testing import _NeuralContract
from mwpbench import MwpbenchError
from mwpbench.tasks.plan import plan

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def small_products_count_as_large(monkeypatch):
    monkeypatch.setattr(products, "cpu_has_bf16", lambda: True)
    monkeypatch.setattr(products, "_LEAST_SIDE", 4)
    monkeypatch.setattr(products, "_LEAST_MULTIPLICATIONS", 1000)


def rounded(x):
    return x.bfloat16().float()


@pytest.mark.parametrize("batch", [(), (3,)])
def test_factors_and_results_are_rounded_both_ways_but_a_bias_is_not(batch):
    # Sums of these products are exact in float32, so the order of adding does not matter.
    left, right, grad = (torch.randint(-600, 600, (*batch, 12, 12)).float() for _ in range(3))
    bias, add = torch.randn(12), torch.baddbmm if batch else torch.addmm

    def reference(a, b):
        return rounded(rounded(a) @ rounded(b))

    with bf16_products(CPU):
        plain, biased = left.requires_grad_() @ right, add(bias, left, right)
        plain.backward(grad)
    assert torch.equal(plain, reference(left, right)) and not torch.equal(plain, left @ right)
    assert torch.equal(biased, reference(left, right) + bias)
    assert torch.equal(left.grad, reference(grad, right.mT))


def test_other_products_are_untouched_and_so_are_all_after_an_error():
    square = torch.randn(12, 12)

    def others():
        thin, double = square.repeat(1, 9)[:3], square.double()
        scaled = torch.addmm(square, square, square, beta=0.5, alpha=2)
        return square[:6, :6] @ square[:6], thin @ square.repeat(9, 1), double @ double, scaled

    expected, product = others(), square @ square
    with pytest.raises(KeyError), bf16_products(CPU):
        assert_close(others(), expected, rtol=0, atol=0)
        raise KeyError
    assert torch.equal(square @ square, product)


def test_every_backbones_loss_and_gradient_stay_close(build, backbone):
    case = build(backbone, "ori", {"model.hidden": 32})
    model = case.model.float()
    if case.teacher:
        case.teacher.float()

    def outcome():
        torch.manual_seed(0)
        loss = case.method.loss(model, case.take()[0], 0.0)
        return loss, torch.cat([*map(torch.ravel, torch.autograd.grad(loss, model.parameters()))])

    exact_loss, exact = outcome()
    with bf16_products(CPU):
        loss, gradient = outcome()
    assert_close(loss, exact_loss, rtol=0.01, atol=0)
    # Most of the difference is from ReLUs near zero, which rounding switches on or off.
    assert 1e-5 < (gradient - exact).norm() / exact.norm() < 0.15


def test_the_setting_changes_a_run_and_its_id(make_solver, tmp_path):
    def weights(on):
        make_solver("gts", "ori", {"train.epochs": 1, "train.bf16": on}).fit(TWENTY, [])
        return (tmp_path / "weights.safetensors").read_bytes()

    assert weights(False) != weights(True)
    (default,), (off, on) = plan(None, {}), plan(None, {"train.bf16": [False, True]})
    assert default.id == off.id != on.id


def test_it_resumes_exactly(tmp_path):
    contract = _NeuralContract()
    contract.overrides = {"train.bf16": True}
    contract.test_a_resumed_run_equals_an_undisturbed_one(tmp_path)


@pytest.mark.parametrize(("device", "has_it"), [("cpu", False), ("cuda", True)])
def test_it_is_refused_where_it_cannot_act(monkeypatch, device, has_it):
    monkeypatch.setattr(products, "cpu_has_bf16", lambda: has_it)
    with pytest.raises(MwpbenchError, match=r"train\.bf16"), bf16_products(torch.device(device)):
        pass
