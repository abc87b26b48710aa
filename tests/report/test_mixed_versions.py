"""Runs of two versions can disagree on which problems are seen."""

import json
from itertools import permutations

from made_up import FACTS, PROBLEMS, change_result, record

from mwpbench import __version__
from mwpbench.results.collect import collect


def test_this_version_says_what_is_seen_whatever_the_order_of_the_sources(tmp_path):
    earlier, current = tmp_path / "earlier", tmp_path / "current"
    record(earlier, backbone="seq2seq", seed=0)
    record(current, backbone="gts", seed=0)

    (facts,) = earlier.glob("runs/*/problems.json")
    stored = json.loads(facts.read_text())
    stored["facts"]["seen"] = [False] * PROBLEMS
    facts.write_text(json.dumps(stored))

    (run,) = current.glob("runs/*")
    provenance = json.loads((run / "result.json").read_text())["provenance"]
    change_result(run, provenance=provenance | {"mwpbench": __version__})

    for sources in permutations([earlier, current]):
        (board,) = collect(sources)
        assert board.fact("seen", [0]) == FACTS["seen"]
