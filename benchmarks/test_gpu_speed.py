"""Training on a real GPU: the time and memory of a step, and several runs that share the GPU."""

import multiprocessing
import time

import pytest
import torch
from workloads import Training

from mwpbaselines.runtime import reproducible
from mwpbench.config.discovery import config_files

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

MATH23K = {"dataset": "math23k", "preset": "paper", "device": "cuda"}
SAMPLE = "valid"  # its 1,000 problems stand in for the rest, which would take minutes to parse
CELLS = [
    *((backbone, "ori") for backbone in config_files("backbone")),
    *(("gts", method) for method in ("leap", "leap-ek", "reinforce", "mapo", "lbf")),
]
SIDE_BY_SIDE = 1, 2, 4, 8
SECONDS_A_TURN = 4


def trained(training, steps):
    """Take some steps as a run does, wait for the GPU, and return the number of problems."""
    with reproducible(0, 1, training.model.device):
        problems = training.steps(steps)
    torch.cuda.synchronize()
    return problems


@pytest.mark.parametrize(("backbone", "method"), CELLS)
def test_a_step(race, backbone, method):
    training = Training(MATH23K | {"backbone": backbone, "method": method}, SAMPLE)
    plain = Training(MATH23K, SAMPLE)
    training.method.epoch = 40  # past any warm-up's rules
    epoch = len(training.batches(0))
    trained(plain, epoch)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    trained(training, epoch)
    race.note("GPU MiB added at the peak", (torch.cuda.max_memory_allocated() - before) / 2**20)
    result = race(lambda: trained(training, epoch), lambda: trained(plain, epoch), 3, warm=False)
    race.note("problems/s", result.rate)
    race.note("times the time of GTS + ORI", 1 / result.ratio)


def take_turns(number, barrier, rates):
    """Train in each turn that has more than `number` runs, and report the rate in it."""
    training = Training(MATH23K, SAMPLE)
    trained(training, 16)
    for runs in SIDE_BY_SIDE:
        barrier.wait(timeout=300)
        if number < runs:
            started = time.perf_counter()
            problems = 0
            while time.perf_counter() - started < SECONDS_A_TURN:
                problems += trained(training, 8)
            rates.put((runs, problems / (time.perf_counter() - started)))


def test_runs_side_by_side(race):
    """What `cluster.runs_per_job` gains: each run is a process with a core of its own."""
    spawn = multiprocessing.get_context("spawn")
    most = max(SIDE_BY_SIDE)
    barrier = spawn.Barrier(most)
    rates = spawn.Queue()
    for number in range(most):
        spawn.Process(target=take_turns, args=(number, barrier, rates), daemon=True).start()
    totals = dict.fromkeys(SIDE_BY_SIDE, 0.0)
    for _ in range(sum(SIDE_BY_SIDE)):
        runs, rate = rates.get(timeout=300)
        totals[runs] += rate
    race.note("problems/s of one run", totals[1])
    for runs in SIDE_BY_SIDE[1:]:
        race.note(f"times that, with {runs} runs", totals[runs] / totals[1])
