"""`train.bf16`. The processor need not have bfloat16: torch can do without, slowly."""

import re

import pytest
import torch
from samples import TWENTY
from torch.testing import assert_close

from mwpbaselines.kernels import products
from mwpbaselines.kernels.products import bf16_products, uses_bf16
from mwpbaselines.testing import _NeuralContract
from mwpbench import MwpbenchError, run_sweep
from mwpbench.tasks.plan import plan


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

    with bf16_products():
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
    with pytest.raises(KeyError), bf16_products():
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
    with bf16_products():
        loss, gradient = outcome()
    assert_close(loss, exact_loss, rtol=0.01, atol=0)
    # Most of the difference is from ReLUs near zero, which rounding switches on or off.
    assert 1e-5 < (gradient - exact).norm() / exact.norm() < 0.15


@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("sides", [(16, 32, 48), (17, 32, 16), (16, 131, 32), (33, 19, 130)])
def test_padding_changes_no_product(batch, transposed, sides):
    rows, inner, columns = sides
    left = torch.randint(-300, 300, (*batch, rows, inner)).float()
    right = torch.randint(-300, 300, (*batch, inner, columns)).float()
    if transposed:
        left, right = (factor.mT.contiguous().mT for factor in (left, right))
    torch.full((2, 160, 160), torch.nan).bfloat16()  # what the padding may be allocated over
    with bf16_products():
        product = left @ right
    assert torch.equal(product, rounded(rounded(left) @ rounded(right)))
    assert product.is_contiguous()


def test_sizes_are_padded_to_few_and_by_little():
    padded = {size: products._padded(size) for size in range(64, 16_385)}
    assert len(set(padded.values())) == 17
    assert all(size <= to < 1.5 * size for size, to in padded.items())


@pytest.mark.parametrize("has_it", [False, True])
def test_by_default_the_machine_chooses_and_the_record_says_how(
    make_solver, tmp_path, monkeypatch, has_it
):
    monkeypatch.setattr(products, "cpu_has_bf16", lambda: has_it)

    def trained(overrides):
        solver = make_solver("gts", "ori", {"train.epochs": 1} | overrides)
        solver.fit(TWENTY, [])
        weights = (tmp_path / "weights.safetensors").read_bytes()
        return weights, solver._context.provenance.get("precision")

    default, plain = trained({}), trained({"train.bf16": False})
    assert plain[1] is None and default[1] == ("bfloat16" if has_it else None)
    assert (default[0] != plain[0]) == has_it
    assert default == trained({"train.bf16": has_it})


def test_only_a_demand_for_it_makes_another_run():
    (default,) = plan(None, {})
    off, on = plan(None, {"train.bf16": [False, True]})
    assert default.id == off.id != on.id
    assert [run.variant for run in (default, off, on)] == ["", "", "train.bf16=true"]
    assert ["train.bf16" in run.info().not_in_id for run in (default, off, on)] == [
        True,
        True,
        False,
    ]


def test_factors_that_do_not_fit_are_still_refused():
    with bf16_products():
        for right in torch.ones(130, 32), torch.ones(129, 32).double():
            with pytest.raises(RuntimeError):
                torch.ones(32, 129) @ right


def test_a_cells_page_says_if_its_runs_differ_in_it(tmp_path):
    for seed, wanted in enumerate([False, None]):
        settings = {"preset": "smoke", "train.epochs": 0, "seed": seed, "train.bf16": wanted}
        run_sweep(None, settings, out=tmp_path, quiet=True)
    (page,) = tmp_path.glob("report/cells/*.md")
    assert re.search(r"train\.bf16 +\| false or null", page.read_text())


def test_it_resumes_exactly(tmp_path):
    contract = _NeuralContract()
    contract.overrides = {"train.bf16": True}
    contract.test_a_resumed_run_equals_an_undisturbed_one(tmp_path)


@pytest.mark.parametrize(("device", "has_it"), [("cpu", False), ("cuda", True)])
def test_where_it_cannot_act_it_is_off_or_else_refused(monkeypatch, device, has_it):
    monkeypatch.setattr(products, "cpu_has_bf16", lambda: has_it)
    assert not uses_bf16(None, torch.device(device))
    with pytest.raises(MwpbenchError, match=r"train\.bf16"):
        uses_bf16(True, torch.device(device))
