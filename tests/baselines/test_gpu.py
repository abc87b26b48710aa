"""Tests on a real GPU, which are skipped where there is none. `scripts/check-gpu` runs them."""

import logging
import math

import pytest
import tiny_models
import torch
from torch.testing import assert_close

from mwpbaselines.runtime import reproducible
from mwpbaselines.training import loop
from mwpbench import run_one, solve
from mwpbench.testing import SolverContract, Trial

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

ON_GPU = {"device": "cuda"}
OTHER_BACKBONES = "seq2seq", "graph2tree", "hms", "tsn-md", "multi-ed", "deduct"
OTHER_METHODS = "leap", "leap-ek", "wsfl", "reinforce", "mapo", "lbf", "enum"
# Each backbone and each method once. `doctor --train` tries every pair of them.
CELLS = [
    ("gts", "ori"),
    *((backbone, "ori") for backbone in OTHER_BACKBONES),
    *(("gts", method) for method in OTHER_METHODS),
]


# REINFORCE learns too little here to tell, on a CPU too. `doctor --train` compares its losses.
@pytest.mark.parametrize(
    ("backbone", "method"), [cell for cell in CELLS if "reinforce" not in cell]
)
def test_a_cell_learns(backbone, method, tmp_path):
    result = run_one(ON_GPU | {"backbone": backbone, "method": method}, out=tmp_path)
    least = {"mapo": 0.1, "lbf": 0.1}.get(method, 0.3)
    assert result["provenance"]["device"] == torch.cuda.get_device_name()
    assert result["metrics"]["answer_accuracy"] > least


def test_half_precision_learns(backbone, tmp_path):
    result = run_one(ON_GPU | {"backbone": backbone, "model.fp16": True}, out=tmp_path)
    assert result["metrics"]["answer_accuracy"] > 0.3


class TestContract(SolverContract):
    """A seed repeats, a run resumes and a model loads, to the last bit of the weights."""

    @pytest.fixture(autouse=True, params=CELLS, ids="+".join)
    def cell(self, request):
        backbone, method = request.param
        self.overrides = ON_GPU | {"backbone": backbone, "method": method, "model.layers": 2}

    def outcome(self, trial):
        weights = trial.solver.model.state_dict()
        return trial.answers(), {name: value.tolist() for name, value in weights.items()}


def test_a_piece_is_computed_again_with_the_same_dropout(build, backbone, monkeypatch):
    """With two layers, cuDNN draws the dropout between them from a state of its own."""
    case = build(backbone, "leap", {"model.layers": 2}, dropout=0.3, device="cuda")
    case.model.use_less_memory()

    def gradients():
        with reproducible(0, 1, case.model.device):
            case.model.zero_grad()
            case.method.loss(case.model, case.take()[0], 0.0).backward()
        return {name: p.grad.clone() for name, p in case.model.named_parameters()}

    recomputed = gradients()
    monkeypatch.setattr("mwpbaselines.backbones.pieces.checkpoint", lambda f, *args, **_: f(*args))
    assert_close(recomputed, gradients())


@pytest.mark.parametrize("method", ["ori", "leap"])
def test_a_run_that_fills_the_memory_finishes_in_pieces(method, tmp_path, monkeypatch, caplog):
    """Memory is capped after the first step, so that Adam's moments have to be restored."""
    settings = {"preset": "paper", "method": method, "train.epochs": 2, "train.batch_size": 400}
    take_step, steps = loop.take_step, []

    def step_and_cap(*arguments):
        take_step(*arguments)
        steps.append(torch.cuda.max_memory_allocated())
        if len(steps) == 2:
            torch.cuda.empty_cache()
            total = torch.cuda.get_device_properties(0).total_memory
            torch.cuda.set_per_process_memory_fraction(0.7 * steps[0] / total)

    monkeypatch.setattr(loop, "take_step", step_and_cap)
    torch.cuda.reset_peak_memory_stats()
    try:
        with caplog.at_level(logging.WARNING):
            result = run_one(ON_GPU | settings, out=tmp_path)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Out of memory in epoch 2" in caplog.text
    assert result["problems"]["scored"] == 300


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize("finetune", [False, True])
def test_a_pretrained_encoder_trains_and_then_answers_on_the_cpu(finetune, fp16, tmp_path):
    encoder = tiny_models.save(tmp_path / "encoder")
    settings = {"model.pretrained": encoder, "model.finetune": finetune, "model.fp16": fp16}
    result = run_one(ON_GPU | settings, out=tmp_path / "out")
    assert result["metrics"]["answer_accuracy"] > 0.2
    assert math.isfinite(solve(tmp_path / "out", "Al has 9 figs and eats 4. How many?").answer)


@pytest.mark.filterwarnings("error:.*non-deterministic")
def test_fine_tuning_repeats(tmp_path):
    settings = {"model.pretrained": tiny_models.save(tmp_path / "encoder"), "model.finetune": True}
    first, second = (Trial(ON_GPU | settings, tmp_path).fit().solver.model for _ in range(2))
    assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_a_local_language_model_writes_what_generate_writes(tmp_path):
    folder = tiny_models.save(tmp_path / "model", "bpe", causal=True, positions=512)
    settings = {"method": "llm", "method.model": folder, "method.max_tokens": 8}
    trial = Trial(ON_GPU | settings | {"method.batch_size": 1}, tmp_path).fit()
    replies = [outcome.response for outcome in trial.answers()]
    source = trial.solver._source
    assert source._model.device.type == "cuda"
    for question, reply in zip(trial.questions, replies, strict=True):
        prompt = source._encoded(trial.solver._requests(question)[0])
        ids = source._model.generate(torch.tensor([prompt], device="cuda"), max_new_tokens=8)
        kept = [token for token in ids[0, len(prompt) :].tolist() if token not in source._ends]
        assert reply == source._tokenizer.decode(kept)
