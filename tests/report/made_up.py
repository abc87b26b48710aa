"""Sweeps with made-up outcomes."""

import numpy as np

from mwpbench.files import json_line
from mwpbench.runs.folder import RunFolder
from mwpbench.sweep.plan import plan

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
        folder = RunFolder.of(out, spec.id)
        folder.write_config(spec)
        correct = np.random.default_rng(int(spec.id[-12:], 16)).random(PROBLEMS) < skill
        rows.setdefault(spec.seed, []).extend(correct)
        predictions = [
            {"id": f"{spec.fold}-{row}", "correct": bool(right)}
            | ({"group": str(row // group_size)} if group_size else {})
            for row, right in enumerate(correct)
        ]
        made_with = {
            "mwpbench": "9",
            "commit": None,
            "cpu": "Abacus",
            "device": "cpu",
            "threads": 1,
        }
        result = {
            "run": spec.describe(),
            "settings": spec.shown_settings,
            "metrics": {"answer_accuracy": correct.mean()},
            "problems": {"scored": PROBLEMS},
            "seconds": {"total": 90.0},
            "provenance": made_with | {"substitutes": {}},
        }
        if done:
            folder.write_problems(FACTS)
            lines = ({"epoch": epoch, "loss": 1 / epoch} for epoch in range(1, epochs + 1))
            folder.history.write_text("".join(map(json_line, lines)))
            folder.publish(predictions, result)
    return np.array(list(rows.values()))
