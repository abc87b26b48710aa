"""Faults that users of other benchmarks have reported, tried from the outside.

Those about clusters are in tests/cluster, a wrong download in tests/data/test_sources.py, and
choosing an epoch in tests/baselines/test_training.py.
"""

import json

import pandas as pd
import pytest

import mwpbench
from mwpbench import MwpbenchError, audit_dataset, export_dataset
from mwpbench.config.discovery import config_files


@pytest.fixture
def table(tmp_path):
    def write(name, rows):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def test_two_splits_of_one_name_are_never_ranked_or_tested_together(table, tmp_path, plugins):
    whole = export_dataset("toy", "all")
    for folder, rows in ("a", whole), ("b", whole.assign(answer=whole["answer"] + 1)):
        data = table(f"{folder}/same.csv", rows)
        mwpbench.run_one({"dataset": data, "method": "spy"}, out=tmp_path / folder)
    board = mwpbench.write_report(tmp_path / "a", tmp_path / "b").leaderboard
    board = board.query("metric == 'answer_accuracy'")
    assert board["variant"].nunique() == 2
    assert list(board["rank"]) == [1, 1] and board["p"].isna().all()
    with pytest.raises(MwpbenchError, match="not scored on the same problems"):
        mwpbench.compare(tmp_path / "a", tmp_path / "b")


def test_a_label_that_contradicts_its_story_stays_and_errata_make_a_dataset_of_their_own(table):
    row = {"id": 1, "text": "Had 6 pens, lost 2, got 5", "equation": "5-2", "answer": 3}
    official, guess = table("official.csv", [row]), table("guess.csv", [{"id": 1, "answer": 9}])
    errata = table("errata.csv", export_dataset(official).assign(answer=9, equation="6-2+5"))
    assert [mwpbench.score_file(guess, d)["answer_accuracy"] for d in (official, errata)] == [0, 1]


def test_overlap_with_another_dataset_is_counted(table):
    texts = "Bo has 3 figs.", "Al has 4 figs.", "Cy ran 5 km."
    theirs = table("theirs.csv", {"text": texts, "answer": 1, "split": ["train", "train", "test"]})
    mine = {"text": ["BO  has 3 figs .", "Al has 9 figs.", texts[2]], "answer": 1, "split": "test"}
    overlap = audit_dataset(table("mine.csv", mine), against=theirs)["parts"]["test"]["overlap"]
    assert overlap == {"theirs.csv": {"exact": 1, "masked": 2}}


def test_a_true_answer_that_is_no_option_and_repeated_options(table):
    row = {"id": 1, "text": "4 of 3", "equation": "4*3", "options": "9|10|10", "correct": "B"}
    data = table("choice.csv", [row])
    flaws = audit_dataset(data)["parts"]["test"]["flaws"]
    assert flaws["equation_misses_answer"] == flaws["gold_option_repeated"] == ["1"]
    scores = mwpbench.score_file(table("mine.csv", [{"id": 1, "expression": "4*3"}]), data)
    assert (scores["answer_accuracy"], scores["option_accuracy"]) == (0, 1)


@pytest.mark.parametrize(
    ("gold", "written"),
    [
        ("48 (pears)", "48"),
        ("((1)/(4))", "0.25"),
        ("14", "$14.00"),
        ("6500", "6,500"),
        ("12", "12, in all, yes"),
        ("3.5", "3 1/2"),
        ("3(1/2)", "3.5"),
    ],
)
def test_answers_are_compared_by_value_whichever_is_the_gold_one(table, gold, written):
    for one, other in (gold, written), (written, gold), (gold, gold):
        data = table("gold.csv", [{"id": 1, "text": "How many?", "answer": one}])
        file = table("mine.csv", [{"id": 1, "answer": other}])
        assert mwpbench.score_file(file, data)["answer_accuracy"] == 1


def test_a_power_tower_is_invalid_and_scoring_goes_on(table):
    rows = {"id": ["test-1", "test-2"], "expression": ["7^(7^(7^7))", "1+1"]}
    assert mwpbench.score_file(table("mine.csv", rows), "toy")["unparsed"] == 1


def test_every_backbone_trains_on_raw_text_under_its_own_id_and_can_be_traced(table, tmp_path):
    rows = [
        {"text": f"{who}有{a}个苹果，吃了2个，还剩几个？", "answer": a - 2, "equation": f"{a}-2"}
        for who in ("小明", "妈妈", "老师", "哥哥", "爷爷")
        for a in (5, 9)
    ]
    data, out = table("raw.csv", rows), tmp_path / "out"
    results = {
        name: mwpbench.run_one({"dataset": data, "preset": "smoke", "backbone": name}, out=out)
        for name in config_files("backbone")
    }
    assert len({result["run"]["id"] for result in results.values()}) == len(results) == 7
    made = results["graph2tree"]["provenance"]
    assert "parser" in made or "parser" in made["substitutes"]
    assert mwpbench.solve(f"{out}:graph2tree+ori", "小红有８个苹果，吃了3个。").text.startswith(
        "小红"
    )

    report = mwpbench.write_report(out).folder
    run = results["gts"]["run"]
    assert "problems: a seeded fifth is for testing" in (report / "README.md").read_text()
    (page,) = report.glob("cells/*_gts-ori.md")
    assert f"cells/{page.name}" in (report / "README.md").read_text()
    assert f"records/{run['id']}.json" in page.read_text()
    record = json.loads((report / "records" / f"{run['id']}.json").read_text())
    assert record["settings"] and record["outcomes"]
    assert record["provenance"]["mwpbench"] == mwpbench.__version__
