"""In a user's data an answer may be rounded as it is written. Built-in sets have no such rule."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import Prediction, Problem, label_dataset, load_problems, score_file
from mwpbench.data.text import RAW, read_question
from mwpbench.data.user.rounding import rounding_of
from mwpbench.scoring.judge import judge
from mwpbench.testing import Trial

SHARES = [(22, 3), (17, 6), (40, 7), (5, 9), (31, 12), (90, 11), (25, 13), (64, 7)]
TEXT = "A rope of {} m is cut into {} equal parts. How long is each?"


def table(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def ropes(tmp_path):
    rows = [
        (f"{split}{at}", TEXT.format(*pair), f"{pair[0] / pair[1]:.2f}", split)
        for split in ("train", "test")
        for at, pair in enumerate(SHARES)
    ]
    return table(tmp_path / "ropes.csv", ["id", "text", "answer", "split"], rows)


def test_the_exact_equation_is_right_for_a_rounded_answer(ropes, tmp_path):
    rows = [(f"test{at}", "N0/N1") for at in range(len(SHARES))]
    said = table(tmp_path / "said.csv", ["id", "expression"], rows)
    assert score_file(said, ropes)["answer_accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "answer", "said", "is_right"),
    [
        (TEXT.format(22, 3), 7.33, 7.3333, True),
        (TEXT.format(22, 3), 7.33, 7.34, False),
        (TEXT.format(22, 3), 7.33, 7.3, False),
        (TEXT.format(1, 4), 0.25, 0.254, False),
        (TEXT.format(13, 5), 2.6, 2.63, False),
        (TEXT.format(21, 3), 7, 7.2, False),
        ("A disc has radius 2. Give its area to one decimal place.", 12.6, 12.566, True),
        ("4 pens cost $10. What is one, to the nearest cent?", "$2.50", 2.53, False),
        ("A disc has radius 0.892. Give its area to two decimal places.", "2.50", 2.53, False),
        ("The nearest shop is 1.2 km away. How far is it there and back?", 2.4, 2.44, False),
        ("A pen costs $1.10. What do three cost?", "$3.30", 3.33, False),
        ("A dozen eggs cost $3.96. What does one cost?", 0.33, 0.3333, False),
        ("Convert 5 inches to cm.", 12.7, 12.67, False),
    ],
)
def test_only_what_rounds_to_a_rounded_answer_is_right(tmp_path, text, answer, said, is_right):
    path = table(tmp_path / "one.csv", ["text", "answer", "split"], [(text, answer, "test")])
    (problem,) = load_problems(path)
    assert judge(problem, Prediction(answer=said)).correct == is_right


@given(st.integers(1, 500), st.integers(2, 60), st.integers(1, 3))
def test_a_quotient_is_taken_to_be_exact_if_it_is(top, bottom, places):
    question = read_question("p", TEXT.format(top, bottom), RAW)
    if (top * 10**places) % bottom == 0:
        assert rounding_of(Problem(question, top / bottom)) == 0


def test_built_in_answers_keep_their_published_tolerance():
    assert not any(problem.rounding for problem in load_problems("toy", "all"))


def test_labels_are_the_division_and_no_near_miss(ropes, tmp_path):
    labelled = label_dataset(ropes, {"preset": "smoke"}, out=tmp_path)
    equations = labelled.query("split == 'train'")["equation"].tolist()
    assert equations == [f"{top} / {bottom}" for top, bottom in SHARES]


@pytest.mark.parametrize("method", ["wsfl", "lbf", "enum"])
def test_a_search_can_reach_a_rounded_answer(ropes, tmp_path, method):
    trial = Trial({"dataset": ropes, "method": method, "train.epochs": 10}, tmp_path).fit()
    assert len({find.example for find in trial.solver.method.finds()}) == len(SHARES)
