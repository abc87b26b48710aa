"""What LeAp costs beside ORI: GTS at the published size, training on Math23K at batch 64."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from workloads import Training

from mwpbench.runs.provenance import peak_memory_mb, provenance

CELL = {"dataset": "math23k", "preset": "paper", "backbone": "gts"}
METHODS = ("ori", "leap")


def speeds(steps: int) -> dict[str, float]:
    """Problems a second. The methods take turns on the same batches, so that noise hits both."""
    trainings = {method: Training({**CELL, "method": method}) for method in METHODS}
    warm_up, *batches = trainings["ori"].batches(epoch=0)[: steps + 1]
    seconds = dict.fromkeys(METHODS, 0.0)
    for training in trainings.values():
        training.step(warm_up)
    for ids in batches:
        for method, training in trainings.items():
            started = time.perf_counter()
            training.step(ids)
            seconds[method] += time.perf_counter() - started
    return {method: sum(map(len, batches)) / spent for method, spent in seconds.items()}


def peak_gb(method: str) -> float:
    """The whole process's, over a few ordinary steps and the heaviest of all 80 epochs."""
    training = Training({**CELL, "method": method})
    for ids in [*training.batches(epoch=0)[:3], *training.heaviest_batches(3)]:
        training.step(ids)
    return peak_memory_mb() * 2**20 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=12, help="batches to time (default: 12)")
    steps = parser.parse_args().steps
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        memory = dict(zip(METHODS, pool.map(peak_gb, METHODS), strict=True))
    speed = speeds(steps)
    print(f"{provenance()['cpu']}, one thread")
    for method in METHODS:
        print(f"{method:5}{speed[method]:6.1f} problems/s{memory[method]:6.2f} GB at the peak")
    print(f"LeAp / ORI: speed {speed['leap'] / speed['ori']:.2f} (target: at least 0.25)")
    print(f"LeAp / ORI: memory {memory['leap'] / memory['ori']:.2f} (target: LeAp under 3 GB)")


if __name__ == "__main__":
    main()
