"""What bfloat16 does to accuracy: runs with and without it, from the same seed.

They learn from 2,000 of Math23K's training problems, and are scored on 6,000 others of that part.
"""

import pytest
from scipy import stats

import mwpbench
from mwpbaselines.devices import cpu_has_bf16

BACKBONES = ["seq2seq", "gts", "graph2tree", "hms", "tsn-md", "multi-ed"]
CELLS = [
    {"backbone": BACKBONES, "method": "ori", "parser": "none"},
    {"backbone": "gts", "method": "leap"},
]
TRAINED_ON, SCORED = 2000, 6000


@pytest.fixture
def dataset(tmp_path):
    problems = mwpbench.export_dataset("math23k", "train").dropna(subset="equation")
    drawn = problems.sample(TRAINED_ON + SCORED, random_state=0)
    drawn["split"] = ["train"] * TRAINED_ON + ["test"] * SCORED
    file = tmp_path / "held-out.jsonl"
    columns = ["id", "text", "equation", "answer", "split"]
    drawn[columns].to_json(file, orient="records", lines=True)
    return file


@pytest.mark.skipif(not cpu_has_bf16(), reason="the processor has no bfloat16")
def test_accuracy_with_bf16(race, dataset, tmp_path):
    for cells in CELLS:
        paired = {"dataset": dataset, "seed": 0, "train.bf16": [False, True]}
        swept = mwpbench.run_sweep(None, cells | paired, out=tmp_path / "sweep", jobs=1, quiet=True)
        assert not swept.status.failures
    runs = mwpbench.read_runs(tmp_path / "sweep")
    scores = runs.pivot(
        index=["backbone", "method", "seed"], columns="train.bf16", values="answer_accuracy"
    )
    gains = 100 * (scores[True] - scores[False])
    low, high = stats.ttest_1samp(gains, 0).confidence_interval()
    race.note("pairs of runs", len(gains))
    race.note("points gained", gains.mean())
    race.note("at least, at 95%", low)
    race.note("at most", high)
    race.note("points of difference either way", abs(gains.mean()), most=0.5)
