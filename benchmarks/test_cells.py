"""Training on SVAMP at `small`, in turns with the release 0.1.0."""

import json
from collections import Counter

BACKBONES = ["seq2seq", "gts", "graph2tree", "hms", "tsn-md", "multi-ed"]
METHODS = {
    "ori": {},
    "leap": {},
    "leap-ek": {},
    "reinforce": {"method.draws": 16},  # today's default, for which the release had 4
    "mapo": {},
    "lbf": {},
}
# Each version runs this with its own `workloads`. A first pass compiles, and fills the buffers.
TIME_STEPS = """
import json, sys, time
from workloads import Training

seconds = {}
for method, settings in json.loads(sys.argv[2]).items():
    training = Training({"dataset": "svamp", "backbone": sys.argv[1], "method": method, **settings})
    training.model.train()
    training.method.epoch = 15  # past the warm-up's rules
    batches = training.batches(0)[:12]
    for _ in range(2):
        started = time.perf_counter()
        for batch in batches:
            training.step(batch)
        seconds[method] = time.perf_counter() - started
print(json.dumps(seconds))
"""


def test_steps_of_the_42_cells(race, both):
    """After its search, which six cells share, WSFL takes the steps that ORI does."""
    ours, theirs = totals = Counter(), Counter()
    for backbone in BACKBONES:
        for checkout, total in zip(both, totals, strict=True):
            seconds = json.loads(checkout.python("-c", TIME_STEPS, backbone, json.dumps(METHODS)))
            total.update(seconds | {"wsfl": seconds["ori"]})
    for method in METHODS:
        race.note(f"times the release's speed, {method}", theirs[method] / ours[method])
    race.note("times the release's speed", theirs.total() / ours.total(), least=1.5)


def test_a_whole_run(race, both):
    for checkout in both:
        checkout("sweep", "dataset=svamp", "train.epochs=1", "--out", "to-compile")
        checkout("sweep", "dataset=svamp")
    ours, theirs = (checkout.only_result() for checkout in both)
    race.note("seconds", ours["seconds"]["total"])
    race.note("times the release's speed", theirs["seconds"]["total"] / ours["seconds"]["total"])
    race.note("MiB at the peak", ours["peak_memory_mb"], most=theirs["peak_memory_mb"])
