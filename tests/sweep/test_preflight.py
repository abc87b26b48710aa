"""What a dry run says about inputs and claims, and what a sweep does when an input is missing."""

import hashlib
import http.server
import json
import os
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mwpbench import (
    MwpbenchError,
    Unavailable,
    estimate_sweep,
    export_dataset,
    plan_sweep,
    run_one,
    run_sweep,
    sweep_status,
)
from mwpbench.data import knowledge_bases, sources
from mwpbench.tasks.plan import plan

pytestmark = pytest.mark.usefixtures("plugins")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path / "cache"))


def test_a_dry_run_names_each_missing_input_with_its_runs_and_fetches_nothing(cli, tmp_path):
    words = "dataset=toy,mathqa", "method=scripted,leap", "seed=0,1", "--out", tmp_path / "out"
    status, out, err = cli("sweep", *words, "--dry-run", "--json")
    missing = {(run["dataset"], run["method"]): run["missing"] for run in json.loads(out)}
    parts = ["the train part of mathqa", "the test part of mathqa"]
    assert missing == {
        ("toy", "scripted"): [],
        ("toy", "leap"): [],
        ("mathqa", "scripted"): parts,
        ("mathqa", "leap"): ["ConceptNet (LeAp's extract for MAWPS)", *parts],
    }
    assert "cannot start without the train part of mathqa: 4." in err
    assert "cannot start without ConceptNet (LeAp's extract for MAWPS): 2." in err
    written = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert status == 0 and written <= {tmp_path / "cache" / "configs"}


def test_a_missing_parser_stops_only_the_backbones_that_read_parses(monkeypatch, tmp_path):
    monkeypatch.setattr("mwpbench.data.parses.installed_parser", lambda language: None)
    cells = {"backbone": ["graph2tree", "gts"], "method": "wsfl", "parser": "spacy"}
    runs = estimate_sweep(None, cells, out=tmp_path).runs
    assert [run["missing"] for run in runs] == [["the parser for en"], []]


def test_a_missing_input_stops_only_the_runs_that_need_it(cli, tmp_path):
    words = "dataset=mathqa,toy", "method=scripted", "seed=0,1", "--out", tmp_path / "out"
    status, _, err = cli("sweep", *words)
    found = sweep_status(tmp_path / "out")
    assert (status, found.done, found.failed) == (1, 2, 2)
    assert all(failure.id.startswith("mathqa") for failure in found.failures)
    assert err.count("cause: it needs the train part of mathqa: cannot get") == 1
    assert "mathqa:dataset.train_file=PATH" in err


def test_if_no_run_can_start_that_is_an_error_and_nothing_is_written(tmp_path):
    with pytest.raises(Unavailable, match="cannot get"):
        run_sweep(None, {"dataset": "mathqa", "method": "scripted"}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_on_a_server_is_located_and_not_kept(tmp_path, monkeypatch):
    (tmp_path / "site" / "a" / "b").mkdir(parents=True)
    (tmp_path / "site" / "a" / "b" / "there.txt").write_text("content")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MWPBENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        sources.locate(sources.Source("a/b", "main", "there.txt", "sha256:0"))
        with pytest.raises(Unavailable, match="the server answered 404"):
            sources.locate(sources.Source("a/b", "main", "gone.txt", "sha256:0"))
        server.shutdown()
    assert not (tmp_path / "cache").exists()


def test_a_dataset_before_a_key_sets_it_for_that_dataset_alone(tmp_path, cli):
    export_dataset("toy", "train")[:50].to_csv(tmp_path / "few, really.csv", index=False)
    words = f"toy:dataset.train_file={tmp_path / 'few, really.csv'}", "TOY:seed=3,4", "mawps:fold=1"
    listed = json.loads(cli("sweep", "dataset=toy,mawps", *words, "--dry-run", "--json")[1])
    alone = {"dataset.train_file": tmp_path / "few, really.csv", "seed": [3, 4]}
    expected = plan_sweep(None, {"dataset": "mawps", "fold": 1}) + plan_sweep(None, alone)
    assert [run["id"] for run in listed] == [run["id"] for run in expected]

    grid = tmp_path / "grid.yaml"
    grid.write_text(
        "dataset: [toy, mawps]\nmawps:fold: 1\ntoy:seed: [3, 4]\n"
        "toy:dataset.train_file: few, really.csv"
    )
    assert plan_sweep(grid) == expected


def test_an_override_replaces_what_a_grid_gives_one_dataset(tmp_path):
    (tmp_path / "grid.yaml").write_text("dataset: [toy, svamp]\ntoy:seed: [3, 4]")
    assert [run["seed"] for run in plan_sweep(tmp_path / "grid.yaml", {"seed": 7})] == [7, 7]
    assert len(plan_sweep(tmp_path / "grid.yaml", {"dataset": "svamp"})) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"mathga:seed": 1}, "Did you mean 'mathqa'"),
        ({"mathqa:train.epocs": 1}, "Did you mean 'train.epochs'"),
        ({"mathqa:dataset": "toy"}, "any key but this one"),
        ({"dataset.train_file": __file__}, "as in mathqa:dataset.train_file=PATH"),
    ],
)
def test_mistakes_in_such_keys_are_refused(overrides, message):
    with pytest.raises(MwpbenchError, match=message):
        plan_sweep("full", overrides)


def settled(grid, out, **overrides):
    claims = estimate_sweep(grid, overrides, out=out).claims
    return {claim["claim"]: claim["settled_on"] for claim in claims if claim["settled_on"]}


@pytest.mark.usefixtures("all_at_hand")
def test_the_papers_grids_settle_all_their_claims_and_the_full_grid_none(tmp_path):
    of_leap = settled("leap-paper", tmp_path)
    assert len(of_leap) == 7
    assert all(sorted(on) == ["math23k", "mawps-1921", "svamp"] for on in of_leap.values())
    assert len(settled("wsfl-paper", tmp_path)) == 11
    full = estimate_sweep("full", {"seed": [0, 1, 2]}, out=tmp_path)
    assert full.claims and not any(claim["settled_on"] for claim in full.claims)
    assert "LeAp is more accurate than ORI. Only measured on math23k, mawps, svamp." in full.text


@pytest.mark.usefixtures("all_at_hand")
@pytest.mark.parametrize(
    "change",
    [
        {"seed": [0, 1]},
        {"backbone": "gts"},
        {"parser": "none"},
        {"method.knowledge": "hownet"},
        {"train.epochs": 3},
        {"fold": 0},
    ],
    ids=str,
)
def test_a_sweep_that_falls_short_of_the_paper_settles_nothing(change, tmp_path):
    whole = {"preset": "leap-paper", "dataset": "mawps-1921", "seed": [0, 1, 2]}
    whole |= {"backbone": ["seq2seq", "gts", "graph2tree", "hms", "tsn-md"]}
    whole |= {"method": ["ori", "leap"]}
    claim = "LeAp is more accurate than ORI."
    assert claim in settled(None, tmp_path, **whole)
    assert claim not in settled(None, tmp_path, **whole | change)


def test_runs_that_lack_an_input_settle_nothing(tmp_path):
    assert not settled("wsfl-paper", tmp_path)


def test_the_wsfl_papers_grid_is_within_one_groups_reach(tmp_path, monkeypatch):
    monkeypatch.setattr("mwpbench.tasks.cost._slowness_of_this_machine", lambda: 1.0)
    found = estimate_sweep("wsfl-paper", cluster="v100", out=tmp_path)
    assert found.core_hours < 4_000 and found.gpu_hours < 200 and "Warning" not in found.text


@pytest.mark.parametrize("dataset", ["svamp", "math23k"])
def test_leap_paper_reads_the_authors_own_knowledge_file(dataset, tmp_path, monkeypatch):
    """The real files are large, so a small one of their layout takes their place."""
    (spec,) = plan(None, {"preset": "leap-paper", "dataset": dataset, "method": "leap"})
    name = spec.knowledge.origin
    base = knowledge_bases.BASES[name]
    assert base.source.path == f"data/{dataset}_data/{dataset}_know.npy"
    assert not spec.knowledge.is_substitute(dataset)

    file = tmp_path / "mirror" / base.source.mirror_path
    file.parent.mkdir(parents=True)
    np.save(file, [["apples", "pears", "RelatedTo"], ["苹果", "水果", "IsA"], ["a", "a", "IsA"]])
    monkeypatch.setenv("MWPBENCH_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(Unavailable, match="cut short or changed"):
        spec.knowledge.load()

    blob = b"blob %d\0" % file.stat().st_size + file.read_bytes()
    pinned = replace(base.source, pin=f"git-blob:{hashlib.sha1(blob).hexdigest()}")
    monkeypatch.setitem(knowledge_bases.BASES, name, replace(base, source=pinned))
    assert spec.knowledge.load().edges == (("apples", "pears"), ("苹果", "水果"))
    run = {"preset": "smoke", "method": "leap-ek", "method.knowledge": name, "train.epochs": 0}
    assert run_one(run, out=tmp_path / "out")["provenance"]["knowledge_base"] == base.title


def test_finished_runs_count_towards_a_claim_and_a_measure_that_is_lacking_does_not(
    tmp_path, monkeypatch
):
    (tmp_path / "claims").mkdir()
    sides = "second: {method: spy}, where: {toy: [gts]}"
    (tmp_path / "claims" / "mine.yaml").write_text(
        "title: Mine\npreset: small\nclaims:\n"
        f"- {{text: Scores, first: {{method: scripted}}, {sides}}}\n"
        f"- {{text: Policy, first: {{method: scripted, measure: policy}}, {sides}}}\n"
    )
    monkeypatch.setenv("MWPBENCH_PLUGINS", f"{os.environ['MWPBENCH_PLUGINS']}:{tmp_path}")
    out = tmp_path / "out"
    last_seed = {"method": ["scripted", "spy"], "seed": 2}
    assert settled(None, out, **last_seed) == {}
    run_sweep(None, last_seed | {"seed": [0, 1]}, out=out, quiet=True)
    assert settled(None, out, **last_seed) == {"Scores": ["toy"]}


def test_force_takes_nothing_out_if_an_input_is_missing(tmp_path):
    out = tmp_path / "out"
    run_one({"method": "scripted"}, out=out)
    with pytest.raises(Unavailable, match="cannot get"):
        run_sweep(None, {"method": "scripted", "dataset": ["toy", "mathqa"]}, out=out, force=True)
    assert sweep_status(out).done == 1 and not (out / "removed").exists()
