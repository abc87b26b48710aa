"""Sweeps with made-up outcomes."""

import json

import numpy as np

from mwpbench import write_report
from mwpbench.files import json_line
from mwpbench.scoring.outcome import Outcome
from mwpbench.store.documents import write_document
from mwpbench.store.records import ProblemCounts, ProblemFacts, RunResult, Seconds
from mwpbench.tasks.plan import plan
from mwpbench.tasks.train import Train

PROBLEMS = 120
FACTS = {
    "seen": [row < 30 for row in range(PROBLEMS)],
    "operators": [row % 8 or None for row in range(PROBLEMS)],
    "category": ["plain", "</script><b>5% & $x_1$ [米]"] * (PROBLEMS // 2),
    "floor_answer_accuracy": [row < 18 for row in range(PROBLEMS)],
}


def record(out, skill=0.5, *, done=True, group_size=None, epochs=0, **overrides):
    """Write runs with made-up outcomes, and return those as [seeds, problems]."""
    rows = {}
    for spec in plan(None, {"seed": [0, 1, 2], **overrides}):
        Train(spec).enlist(out)
        folder = Train(spec).folder(out)
        correct = np.random.default_rng(int(spec.id[-12:], 16)).random(PROBLEMS) < skill
        rows.setdefault(spec.seed, []).extend(correct)
        headline = spec.corpus.dataset.metric
        predictions = [
            Outcome(
                id=f"{spec.fold}-{row}",
                answer=float(row + right),
                correct=bool(right),
                option_correct=bool(right) if headline == "option_accuracy" else None,
                group=group_size and str(row // group_size),
            )
            for row, right in enumerate(correct)
        ]
        made_with = {
            "mwpbench": "9",
            "commit": None,
            "cpu": "Abacus",
            "device": "cpu",
            "threads": 1,
        }
        result = RunResult(
            run=spec.info(),
            settings=spec.shown_settings,
            metrics={"answer_accuracy": correct.mean(), headline: correct.mean()},
            problems=ProblemCounts(scored=PROBLEMS),
            seconds=Seconds(total=90.0),
            provenance=made_with | {"substitutes": {}},
        )
        if done:
            write_document(folder.problems, ProblemFacts(facts=FACTS))
            lines = ({"epoch": epoch, "loss": 1 / epoch} for epoch in range(1, epochs + 1))
            folder.history.write_text("".join(map(json_line, lines)))
            folder.publish(predictions, result)
    return np.array(list(rows.values()))


def change_result(run, **fields):
    """Give the record in a run's folder other values for these fields."""
    path = run / "result.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def two_datasets(out):
    """Write a sweep and its report, and return the outcomes of its cells on SVAMP."""
    cells = {
        "gts": record(out, 0.5, dataset="svamp", epochs=3),
        "leap": record(out, 0.9, dataset="svamp", method="leap", epochs=3),
        "seq2seq": record(out, 0.1, dataset="svamp", backbone="seq2seq"),
    }
    record(out, dataset="svamp", backbone="seq2seq", method="leap", done=False)
    record(out, dataset="mawps", method=["ori", "answer-spy"], backbone=["gts", "seq2seq"])
    write_report(out)
    return cells
