"""The harness itself: quick commands, the cost of a run, and using two cores."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from fresh import command, python
from measuring import rate

from mwpbench.tasks.plan import plan
from mwpbench.tasks.train import Train

SMALL_SWEEP = Path(__file__).parents[1] / "tests" / "released" / "format-1"


@pytest.fixture(autouse=True)
def local(monkeypatch):
    monkeypatch.setenv("MWPBENCH_CLUSTER", "local")


def seconds(race, most, *words):
    result = race(lambda: command(*words), lambda: python("-c", "pass"), warm=False)
    race.note("times a bare Python's time", 1 / result.ratio)
    race.note("seconds", 1 / result.rate, most=most)


@pytest.mark.parametrize(
    "words", [["--help"], ["list"], ["status", SMALL_SWEEP]], ids=lambda w: w[0]
)
def test_quick_command(race, words):
    seconds(race, 0.5, *words)


def test_planning_the_full_grid(race):
    seconds(race, 10, "sweep", "--grid", "full", "--dry-run", "--cluster", "v100")


def test_status_of_the_full_grid(race, tmp_path):
    for number, spec in enumerate(plan("full", {})):  # a third each: missing, failed and done
        Train(spec).enlist(tmp_path)
        folder = Train(spec).folder(tmp_path)
        if number % 3:
            (folder.result, folder.failure)[number % 3 - 1].touch()
    seconds(race, 2, "status", tmp_path)


def test_overhead_of_a_run(race, tmp_path):
    """All that a sweep takes besides training, with the report, shared among four runs."""
    words = "sweep", "preset=smoke", "train.epochs=0", "seed=0,1,2,3", "--jobs", 1
    words += "--out", tmp_path
    command("data", "fetch", "toy")
    result = race(lambda: 4 * command(*words), lambda: python("-c", "import torch"), 1, warm=False)
    race.note("times the import of torch", 1 / result.ratio)
    race.note("seconds a run", 1 / result.rate, most=5)


def test_demo(race, tmp_path, monkeypatch):
    """The quick start on empty caches, beside the same cells at `small`."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)

    def demo(preset):
        monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path / f"{preset}-cache"))
        return command("sweep", "--grid", "demo", f"preset={preset}", "--out", tmp_path / preset)

    result = race(lambda: demo("demo"), lambda: demo("small"), 1, warm=False)
    race.note("seconds", 1 / result.rate)
    race.note("of the time at small", 1 / result.ratio, most=0.5)


def test_two_cores(race, tmp_path):
    outs = (tmp_path / str(number) for number in count())

    def sweep(jobs):
        return lambda: command("sweep", "seed=0,1,2,3", "--jobs", jobs, "--out", next(outs))

    def multiply(jobs):
        code = "import torch; torch.set_num_threads(1); x = torch.ones(999, 999)\n"
        with ThreadPoolExecutor() as pool:
            return sum(
                pool.map(python, ["-c"] * jobs, [code + "for _ in range(200): x @ x"] * jobs)
            )

    race.note("times one core's speed", race(sweep(2), sweep(1), 1, warm=False).ratio, least=1.7)
    race.note("for bare matrix products", rate(lambda: multiply(2)) / rate(lambda: multiply(1)))
