"""`--dry-run`'s estimates beside the time that the same runs then take, at the preset `small`."""

import pytest

from mwpbench import estimate_sweep, read_runs, run_sweep
from mwpbench.tasks.cost import _slowness_of_this_machine

CELLS = [
    ("toy", "gts", "ori"),
    ("toy", "seq2seq", "lbf"),
    ("toy", "hms", "leap"),
    ("toy", "tsn-md", "leap-ek"),
    ("toy", "multi-ed", "reinforce"),
    ("toy", "graph2tree", "enum"),
    ("toy", "gts", "wsfl"),
    ("mawps-1921", "gts", "ori"),
    ("mawps-1921", "seq2seq", "mapo"),
    ("svamp", "graph2tree", "ori"),
]


@pytest.mark.parametrize(("dataset", "backbone", "method"), CELLS)
def test_estimate(race, tmp_path, dataset, backbone, method):
    cell = {"dataset": dataset, "backbone": backbone, "method": method, "fold": 0, "device": "cpu"}
    _slowness_of_this_machine.cache_clear()  # a shared machine's speed drifts within minutes
    estimate = race.note(
        "seconds estimated", estimate_sweep(None, cell, out=tmp_path).runs[0]["estimated_seconds"]
    )
    run_sweep(None, cell, out=tmp_path, quiet=True)
    taken = race.note("seconds taken", read_runs(tmp_path)["seconds"][0])
    race.note("times off", max(estimate / taken, taken / estimate), most=1.5)
