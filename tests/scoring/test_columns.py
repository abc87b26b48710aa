"""Which column of a file is scored, when it may also hold the gold answers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, compare, score_file

GOLD = [
    {
        "id": f"q{boxes}",
        "text": f"Mia fills {boxes} boxes with 7 eggs each. How many eggs is that?",
        "answer": 7 * boxes,
        "equation": f"{boxes} * 7",
        "split": "test",
    }
    for boxes in range(2, 6)
]


def written(folder, name, rows):
    (folder / name).write_text("\n".join(map(json.dumps, rows)))
    return folder / name


@pytest.fixture(scope="module")
def eggs(tmp_path_factory):
    return written(tmp_path_factory.mktemp("gold"), "eggs.jsonl", GOLD)


@given(st.from_regex(r"[a-z]{2,8}_(text|out|v2)", fullmatch=True))
def test_replies_beside_the_gold_are_refused_whatever_their_column_is_called(eggs, name):
    path = written(eggs.parent, "replies.jsonl", [row | {name: "It is 1."} for row in GOLD])
    with pytest.raises(MwpbenchError, match=f"'answer' looks like the gold.*response={name}"):
        score_file(path, eggs)
    assert score_file(path, eggs, columns={"response": name})["answer_accuracy"] == 0


def test_an_empty_expression_does_not_fall_back_on_the_gold(eggs, tmp_path):
    rows = [row | {"expression": "1 + 1" if at % 2 else None} for at, row in enumerate(GOLD)]
    path = written(tmp_path, "expressions.jsonl", rows)
    with pytest.raises(MwpbenchError, match="--columns expression=expression"):
        score_file(path, eggs)
    assert score_file(path, eggs, columns="expression=expression")["answer_accuracy"] == 0


def test_compare_has_the_same_guard(eggs, tmp_path):
    path = written(tmp_path, "replies.jsonl", [row | {"said": "1"} for row in GOLD])
    with pytest.raises(MwpbenchError, match="looks like the gold"):
        compare(path, path, dataset=eggs)


def test_right_answers_are_scored_if_nothing_else_could_be_the_predictions(eggs, tmp_path):
    rows = [{"id": row["id"], "text": row["text"], "answer": row["answer"]} for row in GOLD]
    assert score_file(written(tmp_path, "right.jsonl", rows), eggs)["answer_accuracy"] == 1


def test_answers_that_are_not_the_gold_are_scored_beside_any_column(eggs, tmp_path):
    rows = [{"id": row["id"], "answer": 14, "seconds": 21} for row in GOLD]
    assert score_file(written(tmp_path, "timed.jsonl", rows), eggs)["answer_accuracy"] == 0.25


def test_predictions_keyed_by_their_ids(eggs, tmp_path):
    path = tmp_path / "keyed.json"
    path.write_text(json.dumps({row["id"]: {"response": "So 21."} for row in GOLD}))
    assert score_file(path, eggs)["answer_accuracy"] == 0.25


@pytest.mark.parametrize(
    ("gold", "copied", "said"),
    [("expression", "equation", "response"), ("response", "answer", "model_output")],
)
def test_the_gold_under_a_predictions_name_is_refused_too(eggs, tmp_path, gold, copied, said):
    rows = [{"id": row["id"], gold: row[copied], said: "It is 14."} for row in GOLD]
    with pytest.raises(MwpbenchError, match=f"'{gold}' looks like the gold.*response={said}"):
        score_file(written(tmp_path, "both.jsonl", rows), eggs)


def test_a_column_of_formulas_is_suggested_as_expressions(eggs, tmp_path):
    path = written(tmp_path, "formulas.jsonl", [row | {"mine": "2*7"} for row in GOLD])
    with pytest.raises(MwpbenchError, match="--columns expression=mine"):
        score_file(path, eggs)


def test_a_table_beside_another_of_its_size_is_refused(eggs, tmp_path):
    both = {"references": GOLD, "predictions": {row["id"]: 1 for row in GOLD}}
    with pytest.raises(MwpbenchError, match="either 'references' or 'predictions'"):
        score_file(written(tmp_path, "both.json", [both]), eggs)


def test_a_seed_that_is_spelt_oddly_makes_no_further_seed(eggs, tmp_path):
    rows = [{"id": row["id"], "response": 14, "seed": "1"} for row in GOLD]
    rows[0]["seed"] = "１"
    assert score_file(written(tmp_path, "wide.jsonl", rows), eggs)["seeds"] == 1
    rows[0]["seed"] = "n/a"
    with pytest.raises(MwpbenchError, match="record 1: 'seed' is 'n/a'"):
        score_file(written(tmp_path, "odd.jsonl", rows), eggs)
