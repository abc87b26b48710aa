"""Training, beside the processor's matmul peak and the reference implementations."""

from types import SimpleNamespace

import numpy as np
import pytest
import references
import torch
from counting import Counter, as_on_cudnn, matmul, share_outside_torch
from measuring import added_memory_mb
from torch.nn import functional
from workloads import Training

from mwpbaselines.devices import cpu_has_bf16
from mwpbench.config.discovery import config_files

MATH23K = {"dataset": "math23k", "preset": "paper"}
# Math23K's 1,000 validation problems stand in for the rest, which would take minutes to parse.
SAMPLE = "valid"


def in_float32(overrides, split="train"):
    """The ceiling is that of float32, and figures should not depend on what else a CPU has."""
    return Training(overrides | {"train.bf16": False}, split)


def share_of_ceiling(race, training, steps=1):
    """Return the speed in % of the ceiling (all products at the peak), and GFLOP per problem."""
    flop = training.flop_a_problem(training.batches(0)[0][:32])
    tokens = training.table.lengths
    flop_a_token = flop / tokens[training.batches(0)[0][:32]].mean()
    batches = iter(training.batches(1) * steps * 6)

    def train():
        drawn = [next(batches) for _ in range(steps)]
        for ids in drawn:
            training.step(ids)
        return flop_a_token * sum(tokens[ids].sum() for ids in drawn)

    result, flop = race(train, matmul), flop_a_token * tokens.mean()
    race.note("GFLOP a problem", flop / 1e9)
    race.note("GFLOP/s at the peak", result.baseline / 1e9)
    race.note("problems/s", result.rate / flop)
    return 100 * result.ratio, flop / 1e9


def memory_at_worst(training):
    return added_memory_mb(lambda: sum(map(training.step, training.heaviest_batches(2))))


@pytest.mark.parametrize("backbone", config_files("backbone"))
def test_paper_size(race, backbone):
    share, _ = share_of_ceiling(race, in_float32({**MATH23K, "backbone": backbone}, SAMPLE))
    race.note("% of the ceiling", share, least=55 if backbone == "gts" else 45)


def test_small_size(race):
    training = in_float32({"dataset": "math23k"})
    race.note("% of the ceiling", share_of_ceiling(race, training, steps=10)[0], least=55)


def test_medium_beside_paper(race):
    """Each trains on the same number of problems a round, so runs differ by their epochs too."""
    medium, paper = (in_float32(MATH23K | {"preset": name}) for name in ("medium", "paper"))
    result = race(lambda: medium.steps(2), lambda: paper.steps(4), rounds=5)
    race.note("problems/s", result.rate)
    race.note("times faster a run", result.ratio * paper.epochs / medium.epochs, least=8)


@pytest.mark.skipif(not cpu_has_bf16(), reason="the processor has no bfloat16")
@pytest.mark.parametrize(("preset", "steps"), [("paper", 1), ("medium", 3), ("small", 10)])
def test_bf16(race, preset, steps):
    low, plain = (Training(MATH23K | {"preset": preset, "train.bf16": on}) for on in (True, False))
    low.steps(10 * steps)  # it compiles a kernel for each of its shapes
    result = race(lambda: low.steps(steps), lambda: plain.steps(steps), rounds=12)
    race.note("times float32's speed", result.ratio)


@pytest.mark.quick
def test_paper_size_on_toy(race):
    share, gflop = share_of_ceiling(race, in_float32({"preset": "paper"}))
    assert gflop < 1.4  # a needless product would otherwise lower the ceiling along with the speed
    assert race.note("% of the ceiling", share) > 35


@pytest.mark.quick
def test_beside_the_reference(race):
    training = in_float32({"model.hidden": 128, "train.batch_size": 64})
    few, model = training.problems[:16], training.model
    case = SimpleNamespace(
        model=model,
        vocabulary=training.solver.vocabulary,
        questions=[problem.question for problem in few],
        encoded=[model.symbols.encode(problem.equation) for problem in few],
    )

    def reference():
        references.loss("gts", case).backward()
        return len(few)

    assert (
        race.note("times the reference's speed", race(lambda: training.steps(5), reference).ratio)
        > 18
    )


def test_ten_times_the_batch(race):
    usual, large = (in_float32({"dataset": "math23k", "train.batch_size": n}) for n in (64, 640))
    usual.steps()  # it compiles
    for size, training in (64, usual), (640, large):
        race.note(f"MiB added at batch {size}", memory_at_worst(training))
    result = race(large.steps, lambda: usual.steps(10), rounds=10, warm=False)
    race.note("times the speed at batch 64", result.ratio)


def test_leap(race):
    leap, ori = (in_float32({**MATH23K, "method": method}) for method in ("leap", "ori"))
    for name, training in ("ORI", ori), ("LeAp", leap):
        race.note(f"MiB added by {name}", memory_at_worst(training))
    result = race(leap.steps, ori.steps, warm=False)
    race.note("problems/s", result.rate)
    race.note("of ORI's speed", result.ratio, least=0.25)


def test_leap_at_small(race):
    leap, ori = (in_float32({"dataset": "math23k", "method": method}) for method in ("leap", "ori"))
    result = race(lambda: leap.steps(8), lambda: ori.steps(8), rounds=7)
    race.note("times ORI's time", 1 / result.ratio, most=2)
    counts = []
    for training in leap, ori:
        with Counter() as counted:
            training.steps(8)
        counts.append(counted.flop)
    race.note("times ORI's arithmetic", counts[0] / counts[1])


@pytest.mark.parametrize("method", ["reinforce", "mapo", "lbf"])
def test_learning_from_answers(race, method):
    training, ori = (in_float32({**MATH23K, "method": name}, SAMPLE) for name in (method, "ori"))
    training.method.epoch = 40  # past the warm-up's rules
    race.note("of ORI's speed", race(training.steps, ori.steps, rounds=2).ratio)
    outside = share_outside_torch(lambda: training.steps(2))
    race.note("% of a step in search and Python", 100 * outside, most=20)


def test_calls_on_the_cuda_path(race, monkeypatch):
    """The meta device takes that path. It has no values, so waiting for one would raise."""
    training = in_float32(MATH23K)
    race(training.steps, matmul, rounds=1, warm=False)
    with Counter() as updating:
        training.optimizer.step()
    as_on_cudnn(training.model.to("meta").encoder.rnn)
    # CUDA's dropout is this one kernel, which the meta device would take apart.
    monkeypatch.setattr(functional, "dropout", lambda x, p: torch.native_dropout(x, p, True)[0])

    def calls(ids):
        training.model.zero_grad()
        with Counter() as counted:
            for loss in training.method.losses(training.model, training.table, ids, 0.5):
                loss.backward()
        return counted.calls + updating.calls

    counts = [calls(ids) for ids in training.batches(0)[:20]]
    race.note("operator calls a step, the mean of 20", np.mean(counts))
    race.note("at most", max(counts), most=3000)
