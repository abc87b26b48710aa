"""A report's time and memory over made-up runs of real size: 1,680 of them, then ten times that."""

import argparse
import itertools
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import mwpbench
from mwpbench.files import digest, json_line, write_json, write_text
from mwpbench.metrics import Outcome, summarise
from mwpbench.runs.folder import RunFolder
from mwpbench.runs.format import FORMAT
from mwpbench.runs.provenance import peak_memory_mb, provenance
from mwpbench.sweep.plan import plan

FOLDS = {"math23k": [1000], "mawps": [474] * 4 + [477], "svamp": [1000], "mathqa": [2985]}
BACKBONES = ("seq2seq", "gts", "graph2tree", "hms", "tsn-md", "multi-ed")
SUPERVISED, ANSWER_ONLY = ("ori", "leap", "leap-ek"), ("wsfl", "reinforce", "mapo", "lbf")
# Runs take their files from this many, by hard links, which keeps 16,800 runs small on disk.
_DISTINCT = 61


def make_sweep(out: Path, seeds: int) -> int:
    """Return the number of runs."""
    rng, made_with, count = np.random.default_rng(0), provenance(), 0
    made_with |= {"device": "cpu", "threads": 1, "substitutes": {}}
    for spec in plan(None, {"dataset": list(FOLDS), "preset": "paper"}):
        about = spec.describe()
        size = FOLDS[about["dataset"]][spec.fold]
        ease = rng.normal(0.5, 1, size)
        pool = [RunFolder(out / "pool" / f"{spec.id}-{at}") for at in range(_DISTINCT)]
        scores = [_fill(folder, about, ease + rng.normal(0, 0.5, size) > 0) for folder in pool]
        methods = (*SUPERVISED, *ANSWER_ONLY)
        for backbone, method, seed in itertools.product(BACKBONES, methods, range(seeds)):
            key, drawn = digest([about["dataset"], backbone, method]), rng.integers(_DISTINCT)
            run: dict[str, Any] = about | {
                "backbone": backbone,
                "method": method,
                "seed": seed,
                "cell_key": key,
            }
            run["id"] = f"{key}_f{spec.fold}_s{seed}"
            run["supervision"] = "equations" if method in SUPERVISED else "answers"
            run["titles"] = about["titles"] | {"backbone": backbone, "method": method}
            folder = RunFolder.of(out, run["id"])
            result = {"format": FORMAT, "run": run, "settings": spec.shown_settings}
            result |= {"metrics": scores[drawn], "problems": {"scored": size}}
            write_json(folder.result, result | {"seconds": {"total": 60}, "provenance": made_with})
            for file in pool[drawn].path.iterdir():
                (folder.path / file.name).hardlink_to(file)
            count += 1
    return count


def _fill(folder: RunFolder, about: dict[str, Any], correct: Any) -> dict[str, float]:
    options, grouped = about["dataset"] == "mathqa", about["dataset"] != "math23k"
    outcomes = [
        Outcome(
            id=f"{about['fold']}-{at}",
            expression="(120 - 45) / (3 * 5)",
            answer=5.0,
            correct=right,
            equivalent=right,
            option="c" if options else None,
            option_correct=right if options else None,
            group=digest(at // 2) if grouped else None,
        )
        for at, right in enumerate(correct.tolist())
    ]
    write_text(folder.predictions, "".join(json_line(asdict(outcome)) for outcome in outcomes))
    history = ({"epoch": at, "loss": 2 / at, "progress": at / 80} for at in range(1, 81))
    write_text(folder.history, "".join(map(json_line, history)))
    places = range(len(outcomes))
    folder.write_problems(
        {
            "seen": [at % 3 == 0 for at in places],
            "operators": [1 + at % 6 for at in places],
            "category": [f"kind {at % 5}" for at in places],
            "floor_answer_accuracy": [at % 4 == 0 for at in places],
        }
    )
    return summarise(outcomes)


def timed_report(source: Path) -> tuple[float, float]:
    """Seconds, imports included, and the process's peak in GB."""
    started = time.perf_counter()
    mwpbench.write_report(source)
    return time.perf_counter() - started, peak_memory_mb() * 2**20 / 1e9


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(provenance()["cpu"])
    seconds = []
    for seeds in 5, 50:
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with tempfile.TemporaryDirectory() as scratch, fresh:
            runs = make_sweep(Path(scratch), seeds)
            spent, memory = fresh.submit(timed_report, Path(scratch)).result()
        print(f"{runs:6,} runs: {spent:5.1f} s, {memory:.2f} GB at the peak")
        seconds.append(spent)
    print(f"Ten times the runs take {seconds[1] / seconds[0]:.1f} times as long (target: about 10)")


if __name__ == "__main__":
    main()
