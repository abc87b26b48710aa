"""Cost models: the seconds and bytes that a run or a stage takes. They need no torch.

Each is given a run's settings, the names of its cell, and its data's size (`problems`, and their
mean `tokens` and equation `symbols`). CPU seconds were fitted to runs at `small` and `paper` on one
core of a virtual Intel Xeon. On a GPU most of a step goes on launching kernels, which was timed on
an H200. The arithmetic there is a guess for a V100.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

Workload: TypeAlias = Mapping[str, Any]

# Each backbone's time and weights beside those of GTS, and what each method adds to that time.
_BACKBONES = {
    "seq2seq": (1.15, 1.0),
    "graph2tree": (1.55, 1.1),
    "hms": (1.8, 1.25),
    "tsn-md": (1.6, 1.45),
    "multi-ed": (2.2, 1.9),
    "deduct": (1.5, 1.1),
}
_METHODS = {"leap": 1.9, "leap-ek": 0.75, "mapo": 0.9, "lbf": 0.6}
_A_DRAW = 0.09  # what REINFORCE adds for each of a problem's draws
_START_SECONDS = 4  # to load torch and the data, and to predict
_GPU_SPEED_UP, _GPU_SECONDS_A_STEP = 60, 0.05  # of the arithmetic; and to launch a step's kernels
_BF16_SPEED_UP = 2.5  # of the arithmetic, as timed on an AMD EPYC
_SECONDS_A_WORD = 1e-3  # of a pretrained encoder


def training(run: Workload, gpu: bool) -> tuple[float, float]:
    """The cost of training a backbone with a method. A plug-in's counts as GTS with ORI."""
    time, weights = _BACKBONES.get(run["backbone"], (1, 1))
    time += _METHODS.get(run["method"], 0)
    if run["method"] == "reinforce":
        time += _A_DRAW * run["method.draws"]
    layers = 0.6 + 0.4 * run["model.layers"]
    size = (run["model.hidden"] / 128) ** 2 * layers
    length = (run["tokens"] + 3 * run["symbols"]) / 42
    arithmetic, overhead = 0.62e-3 * size * length, 0.016 * (run["symbols"] / 3.7) ** 0.5
    if gpu:
        arithmetic, overhead = arithmetic / _GPU_SPEED_UP, _GPU_SECONDS_A_STEP
    elif run["train.bf16"] is not False and _cpu_lists_bf16():
        arithmetic /= _BF16_SPEED_UP
    each = arithmetic + overhead / run["train.batch_size"]
    words = min(4000, run["problems"])
    graph = 2 * words**2 * (run["method"] == "leap") * min(1, run["problems"] / 20_000)
    disk = 2.3e6 * size * weights + 4 * words * run["model.embedding"] + graph + 3e5
    seconds = _START_SECONDS + run["problems"] * run["train.epochs"] * each * time
    if run.get("model.finetune"):  # the backward pass and the update make it four passes
        return seconds + 4 * run["train.epochs"] * features(run, gpu)[0], disk + 5e8
    return seconds * (1.25 if run.get("model.pretrained") else 1), disk


def features(run: Workload, gpu: bool) -> tuple[float, float]:
    """The cost of one pass of a base-sized encoder, on a CPU that has bfloat16."""
    words = run["problems"] * run["tokens"]
    return words * _SECONDS_A_WORD / (_GPU_SPEED_UP if gpu else 1), 2e3 * words


def teacher(run: Workload, gpu: bool) -> tuple[float, float]:
    return training({**run, "backbone": "gts", "method": "ori"}, gpu)


def search(run: Workload, gpu: bool) -> tuple[float, float]:
    """The cost of WSFL's search. With no limit on its tries, it spends all its attempts."""
    policy, neighbours = (run["method.policy_hidden"] / 512) ** 2, 15 * run["symbols"]
    iterations = run["method.attempts"] / (neighbours if run["method.execute"] == "proposed" else 1)
    if tries := run["method.tries"]:
        most = run["problems"] * tries * run["method.iterations"]
        iterations = min(iterations, 0.0225 * _difficulty(run) * most)
    scoring = iterations * neighbours * (2e-5 + 2.8e-4 * policy)
    # A loop trains the policy, and encodes the solved problems at a third of that cost.
    loops = 1.2 * run["problems"] / run["method.searches"]
    passes = run["method.updates"] * run["method.policy_batch_size"] + run["problems"] / 6
    return _START_SECONDS + scoring + loops * passes * (1.2e-4 + 1.1e-2 * policy), 3e8 * policy


def enumeration(run: Workload, gpu: bool) -> tuple[float, float]:
    reach = (run["method.attempts_a_problem"] / 2e6) ** 0.5
    return _START_SECONDS + 1.5e-3 * run["problems"] * _difficulty(run) * reach, 1e3 * run[
        "problems"
    ]


def _difficulty(run: Workload) -> float:
    """How much longer a search takes than on one-step problems. Budgets cap it for long ones."""
    return min(6, (run["symbols"] / 3.7) ** 3)


@cache
def _cpu_lists_bf16() -> bool:
    """Whether Linux says that the processor has bfloat16. Asking torch would take a second."""
    listing = Path("/proc/cpuinfo")
    return listing.exists() and "avx512_bf16" in listing.read_text()
