"""A sweep folder of made-up runs of real size."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.files import digest, json_line, write_json, write_text
from mwpbench.scoring.outcome import Outcome, summarise
from mwpbench.store.documents import FORMAT
from mwpbench.store.folders import RunFolder
from mwpbench.store.provenance import provenance
from mwpbench.store.summaries import packed_outcomes, training_summary
from mwpbench.tasks.plan import plan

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
        about = spec.info().as_dict()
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
            result |= {**scores[drawn], "problems": {"scored": size}}
            write_json(folder.result, result | {"seconds": {"total": 60}, "provenance": made_with})
            for file in pool[drawn].path.iterdir():
                (folder.path / file.name).hardlink_to(file)
            count += 1
    return count


def _fill(folder: RunFolder, about: dict[str, Any], correct: Any) -> dict[str, Any]:
    """Write a run's files, and return the fields of its record that follow from them."""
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
    write_text(folder.predictions, "".join(json_line(outcome.as_row()) for outcome in outcomes))
    history = ({"epoch": at, "loss": 2 / at, "progress": at / 80} for at in range(1, 81))
    write_text(folder.history, "".join(map(json_line, history)))
    places = range(len(outcomes))
    facts = {
        "seen": [at % 3 == 0 for at in places],
        "operators": [1 + at % 6 for at in places],
        "category": [f"kind {at % 5}" for at in places],
        "floor_answer_accuracy": [at % 4 == 0 for at in places],
    }
    write_text(folder.problems, json_line({"format": FORMAT, "facts": facts}))
    metrics = summarise(outcomes)
    summary = training_summary(folder.read_history())
    return {"metrics": metrics, "outcomes": packed_outcomes(outcomes, metrics), **summary}
