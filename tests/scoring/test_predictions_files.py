import json

import pytest

from mwpbaselines.solver import NeuralSolver
from mwpbench import (
    MwpbenchError,
    Prediction,
    export_dataset,
    load_problems,
    read_predictions,
    run_one,
    score_file,
)


@pytest.fixture
def score(tmp_path):
    def call(text):
        (tmp_path / "mine.csv").write_text(text)
        return score_file(tmp_path / "mine.csv", "toy")

    return call


def test_missing_and_unparsed_are_counted_apart_from_wrong(score):
    first, second = (problem.answer for problem in load_problems("toy")[:2])
    scores = score(
        f"ID;Answer;Expression\ntest-1;I make it {first:.0f} in all.;\ntest-2;;{second} * 1\n"
        f"test-3;-1;\ntest-4;who knows;\ntest-5;{load_problems('toy')[4].answer:.0f},0;\n"
    )
    assert scores["answer_accuracy"] == 3 / 300
    assert (scores["problems"], scores["missing"], scores["unparsed"]) == (300, 295, 1)


@pytest.mark.parametrize(
    ("column", "text", "letter"),
    [
        ("option", "(B)", "b"),
        ("option", "I think the answer is **C**, since 5 + 1 = 6.", "c"),
        ("answer", "D", "d"),
        ("answer", "So: \\boxed{\\text{A}}", "a"),
        ("answer", "e) 12", "e"),
        ("answer", "The answer is a mystery", None),
        ("option", "Answer: Z", None),
    ],
)
def test_a_letter_in_free_text(score, column, text, letter):
    rows = [{"id": p.question.id, column: text} for p in load_problems("toy")]
    scores = score(json.dumps(rows))
    assert scores["unparsed"] == (0 if letter else 300)
    if letter:
        assert scores["option_accuracy"] * 300 == pytest.approx(
            sum(p.correct == letter for p in load_problems("toy"))
        )


def test_ids_that_a_spreadsheet_made_numbers_of(tmp_path):
    (tmp_path / "data.csv").write_text("id,text,answer,split\n007,Is 1,1,test\n12,Was 2,2,test\n")
    (tmp_path / "mine.csv").write_text("id,answer\n7,1\n12.0,2\n")
    assert score_file(tmp_path / "mine.csv", tmp_path / "data.csv")["answer_accuracy"] == 1


def test_seeds_are_averaged(score):
    lines = [
        f"{p.question.id},{s},{p.correct if s else 'z'}"
        for p in load_problems("toy")
        for s in (0, 1)
    ]
    scores = score("\n".join(["id,seed,option", *lines]))
    assert (scores["seeds"], scores["option_accuracy"], scores["unparsed"]) == (2, 0.5, 300)


def test_an_export_scores_full_marks_by_its_equations(cli, score):
    rows = map(json.loads, cli("data", "export", "toy")[1].splitlines())
    scores = score(json.dumps([{"id": row["id"], "expression": row["equation"]} for row in rows]))
    assert (scores["answer_accuracy"], scores["option_accuracy"]) == (1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,answer\ntest-1,1\ntest-1,2", "line 3: id 'test-1' has a prediction already"),
        ("id,answer\ntrain-1,1", "line 2: .* has no id 'train-1'"),
        ("id,seed,answer\ntest-1,0,1\ntest-2,,1", "line 3: 'seed' is missing"),
        ("id,guess\ntest-1,1", "needs one of the columns"),
        ('{"id": "test-1", "answer": [1]}', "record 1: 'answer' should be text or a number"),
    ],
)
def test_faults(score, text, message):
    with pytest.raises(MwpbenchError, match=f"mine.csv.*{message}"):
        score(text)


RESPONSES = ["**Answer:** {value:g}, from 2 sums", "Answer:\n{letter}) whatever", "No idea.", "9%"]


def test_a_sweep_and_a_file_get_the_same_verdicts_and_keep_the_response(tmp_path, monkeypatch):
    problems = load_problems("toy")
    said = {
        p.question.id: RESPONSES[at % 4].format(value=p.answer, letter=p.correct.upper())
        for at, p in enumerate(problems)
    }
    (tmp_path / "mine.json").write_text(
        json.dumps([{"id": i, "response": r} for i, r in said.items()])
    )
    scores = score_file(tmp_path / "mine.json", "toy", save=tmp_path / "judged.jsonl")
    assert scores["unparsed_ids"] == [p.question.id for p in problems[2::4]]
    assert scores["answer_accuracy"] == 0.5

    monkeypatch.setattr(NeuralSolver, "fit", lambda *_: None)
    monkeypatch.setattr(NeuralSolver, "search_log", lambda *_: None)
    monkeypatch.setattr(
        NeuralSolver, "predict", lambda _, asked: [Prediction(answer=said[q.id]) for q in asked]
    )
    run = tmp_path / "runs" / run_one(out=tmp_path)["run"]["id"]
    assert (run / "predictions.jsonl").read_text() == (tmp_path / "judged.jsonl").read_text()
    rows = read_predictions(run)
    assert list(rows["response"]) == list(said.values())
    assert not rows["option_correct"][2::4].any()  # an unreadable response earns no lucky guess
    with pytest.raises(MwpbenchError, match="is there already"):
        score_file(tmp_path / "mine.json", "toy", save=tmp_path / "judged.jsonl")


def test_gold_answers_beside_the_responses_are_not_scored_by_mistake(tmp_path):
    table = export_dataset("toy").assign(completion="It is -1.").drop(columns="id")
    table.drop_duplicates("text", keep=False).to_csv(tmp_path / "mine.csv")
    with pytest.raises(MwpbenchError, match=r"looks like the gold .* response=completion"):
        score_file(tmp_path / "mine.csv", "toy")
    for column, accuracy in {"completion": 0, "answer": 1}.items():
        scores = score_file(tmp_path / "mine.csv", "toy", columns={"response": column})
        assert scores["answer_accuracy"] == accuracy
