import io
import json
import re
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from mwpbaselines.report.knowledge.export import graph_files
from mwpbaselines.report.knowledge.figures import heat_maps
from mwpbaselines.report.knowledge.sections import operators_are_alike
from mwpbaselines.report.knowledge.stored import Graph, OperatorPair, Trace
from mwpbench import analyse_knowledge, plan_sweep, run_one, write_report
from mwpbench.report.plotting import render

RUNS = {
    "ori": {},
    "leap": {"method": "leap"},
    "no-prior": {"method": "leap", "method.alpha": 0},
    "no-reasoning": {"method": "leap", "method.reasoning": False},
    "leap-ek": {"method": "leap-ek"},
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("leap")
    made = {name: run_one({"preset": "smoke", **own}, out=out) for name, own in RUNS.items()}
    return out, made


@pytest.fixture
def runs(original, tmp_path):
    """Each run's folder, in a copy of the sweep at `tmp_path`."""
    out, made = original
    shutil.copytree(out / "runs", tmp_path / "runs")
    return {name: tmp_path / "runs" / result["run"]["id"] for name, result in made.items()}


def correct(run):
    return pd.read_json(run / "predictions.jsonl", lines=True)["correct"]


def test_the_command(cli, runs):
    status, out, _ = cli("knowledge", runs["leap"], "--json", "--neighbours", 1000)
    found, leap, ori = json.loads(out), correct(runs["leap"]), correct(runs["ori"])
    assert status == 0 and found["knowledge_base"] == "the toy graph"
    flips = {"problems": 300, "fixed": (leap & ~ori).sum(), "broken": (ori & ~leap).sum()}
    assert found["against_ori"] == flips and min(flips.values()) > 0
    by_alpha = {"0.0": correct(runs["no-prior"]).mean(), "0.2": leap.mean()}
    assert found["accuracy_by_alpha"] == {"GTS": pytest.approx(by_alpha)}
    assert list(found["precision_at_50"]) == ["LeAp", "Co-occur", "TF-IDF", "LP", "Chance"]

    folder = runs["leap"] / "knowledge"
    pairs = pd.read_csv(folder / "word-pairs.csv").set_index(["source", "target"])
    top = found["word_pairs"][0]
    both_ways = pairs.loc[[tuple(top["words"]), tuple(top["words"][::-1])], "probability"]
    assert both_ways.mean() == pytest.approx(top["probability"], abs=1e-3)
    assert pairs["known"].sum() == 2 * found["known_pairs"]
    assert pairs.loc[("apples", "fruits"), "in_base"] == 1
    operators = pd.read_csv(folder / "word-operators.csv", index_col="word")
    assert operators.max().max() == pytest.approx(
        found["operator_pairs"][0]["probability"], abs=1e-3
    )
    for name in "precision", "alpha", "case-1", "case-3":
        assert f"(figures/{name}.png)" in (folder / "README.md").read_text()
        assert imread(folder / "figures" / f"{name}.png").std() > 0.05

    text = cli("knowledge", runs["leap"])[1]
    assert re.search(rf"GTS +1 of 1 +{100 * ori.mean():.1f} +{100 * by_alpha['0.0']:.1f}", text)
    assert " – ".join(top["words"]) in text and "ORI (right)" in text and "ORI (wrong)" in text


def test_a_cell_alone_names_a_run_in_the_default_sweep(runs, tmp_path, monkeypatch):
    shutil.copytree(runs["leap-ek"], tmp_path / "work/results/runs" / runs["leap-ek"].name)
    monkeypatch.chdir(tmp_path / "work")
    assert analyse_knowledge("gts+leap-ek").summary["run"] == runs["leap-ek"].name


def test_runs_with_less_to_show(cli, runs, tmp_path):
    by_name = analyse_knowledge(f"{runs['leap-ek'].parents[1]}:gts+leap-ek")
    assert "learned no graph" in by_name.text and by_name.folder.parent == runs["leap-ek"]
    ablated = analyse_knowledge(runs["no-reasoning"])
    assert not ablated.summary["operator_pairs"] and "word–operator" not in ablated.text
    assert not (ablated.folder / "word-operators.csv").exists()
    alone = analyse_knowledge(shutil.move(runs["no-prior"], tmp_path / "moved"))
    assert alone.summary["against_ori"] is None and "LP" not in alone.summary["precision_at_50"]
    for target, message in {
        runs["ori"]: "GTS + ORI, which has no knowledge base or graph",
        tmp_path: "a sweep with 2 finished runs that learned a graph",
        tmp_path / "nowhere": "is no file or folder",
    }.items():
        status, _, err = cli("knowledge", target)
        assert status == 2 and message in err


def test_the_report_has_the_analyses_and_does_without_the_large_files(runs, tmp_path):
    folder = write_report(tmp_path).folder
    assert "(toy-knowledge.md)" in (folder / "README.md").read_text()
    page = (folder / "toy-knowledge.md").read_text()
    assert "GTS + LeAp-EK" in page and "α = 20%" in page and "Only its baseline is" in page
    assert "case-1.png" in (folder / "toy-cases.md").read_text()
    for run in runs.values():
        for name in "traces.jsonl", "graph.safetensors", "weights.safetensors":
            (run / name).unlink(missing_ok=True)
    again = write_report(tmp_path, out=tmp_path / "again").folder
    assert (again / "toy-knowledge.md").read_text() == page and not list(again.glob("*cases*"))


def test_a_mean_precision_counts_only_the_runs_that_recorded_it(runs, tmp_path):
    run_one({"preset": "smoke", "method": "leap", "seed": 1}, out=tmp_path)
    path = runs["leap"] / "result.json"
    result = json.loads(path.read_text())
    del result["analyses"]["knowledge"]["ordered_precision_at_50"]
    path.write_text(json.dumps(result))
    page = (write_report(tmp_path).folder / "toy-knowledge.md").read_text()
    assert re.findall(r"\| GTS \+ LeAp +\| +20% \| +(\d) \|", page) == ["2", "1"]


@pytest.mark.parametrize(("share", "said"), [(0.001, True), (0.09, False)])
def test_an_empty_test_graph_is_pointed_out(runs, share, said):
    path = runs["leap"] / "knowledge.json"
    summary = json.loads(path.read_text())
    shares = {"training": 0.1, "threshold": share, "expected": 0.1}
    summary["density"] = {rule: {"word_edges": value} for rule, value in shares.items()}
    path.write_text(json.dumps(summary))
    assert ("leaves the test graph empty" in analyse_knowledge(runs["leap"]).text) == said


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("knowledge.json", lambda data: data[:99], "truncated"),
        ("knowledge.json", lambda data: data.replace(b'"known"', b'"x"'), "field `known`"),
        ("traces.jsonl", lambda data: data[:-99], "line 300 is not a trace"),
        ("graph.safetensors", lambda data: data[:-99], "not a learned graph"),
    ],
)
def test_a_damaged_file_is_named(cli, runs, name, damage, message):
    path = runs["leap"] / name
    path.write_bytes(damage(path.read_bytes()))
    status, _, err = cli("knowledge", runs["leap"])
    assert status == 2 and str(path) in err and message in err


@pytest.mark.parametrize("name", ["word-pairs.csv", "figures/alpha.png"])
def test_a_users_own_file_is_not_overwritten(cli, runs, tmp_path, name):
    (tmp_path / "figures").mkdir()
    (tmp_path / name).write_text("mine")
    status, _, err = cli("knowledge", runs["leap"], "--out", tmp_path)
    assert status == 2 and "not written by mwpbench" in err
    assert (tmp_path / name).read_text() == "mine"


def test_chinese_and_dollars_are_drawn_as_they_are():
    def drawn(word):
        trace = Trace([word, r"$\x$"], ["+"], ["+"], np.ones((1, 2)), np.ones((1, 2)))
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # matplotlib warns of each glyph that it lacks
            return imread(io.BytesIO(render(lambda figure: heat_maps(trace, figure), "png")))

    assert not np.array_equal(drawn("苹果"), drawn("书页"))


def test_a_carriage_return_in_an_exported_word_starts_no_row():
    edges = np.ones((2, 2), dtype=np.float16)
    graph = Graph(["a\r=1", "b"], [], edges, edges, set(), set())
    assert '\n"a\r=1",b,1.0000,0,0\n' in graph_files(graph, neighbours=1)["word-pairs.csv"]


def test_exported_words_stay_text():
    edges = np.array([[1, 0.25], [0.5, 1]], dtype=np.float16)
    graph = Graph(["=a,b", "米"], ["+", "-"], edges, edges, {("米", "=a,b")}, set())
    assert graph_files(graph, neighbours=5) == {
        "word-pairs.csv": "\ufeffsource,target,probability,in_base,known\n"
        '"\'=a,b",米,0.2500,0,0\n米,"\'=a,b",0.5000,1,0\n',
        "word-operators.csv": '\ufeffword,add,subtract\n"\'=a,b",1.0000,0.2500\n米,0.5000,1.0000\n',
    }


@pytest.mark.parametrize(("grid", "cells"), [("main", 48), ("ablation", 64), ("prior", 45)])
def test_the_grids_have_the_papers_cells(grid, cells):
    runs = plan_sweep(f"leap-{grid}", {"seed": 0, "fold": 0})
    assert len(runs) == cells and {run["preset"] for run in runs} == {"paper"}


@pytest.mark.parametrize(
    ("word", "probability", "alike"),
    [("each", 0.5, True), ("each", 0.2, False), ("more", 0.5, False)],
)
def test_a_word_whose_operators_are_alike_is_noticed(word, probability, alike):
    top = OperatorPair(word="each", operator="*", probability=0.6)
    second = OperatorPair(word=word, operator="+", probability=probability)
    assert operators_are_alike([top, second]) == alike
