import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import Problem, audit_dataset, run_one
from mwpbench.data.corpus import Corpus
from mwpbench.data.text import RAW, read_question
from mwpbench.expr.parse import parse
from mwpbench.scoring.slices import describe_problems, most_similar


def problem(text, answer=None, equation=None, options=(), correct=None):
    question = read_question(text, text, RAW, options)
    return Problem(question, answer, equation and parse(equation), correct=correct)


def test_the_audit_counts_what_was_planted(monkeypatch, cli):
    train = [problem("Add 2 and 3."), problem("add 2  and 3 ."), problem("Take 1 from 9.")]
    test = [
        problem("ADD 2 and 3.", 5, "N0 + N1", ("5", "6"), "a"),
        problem("Add 4 and 4!", 8, "N0 * N1", ("8", "16"), "a"),
        problem("Four times 3", 12, None, ("12", "12", "9"), "b"),
        problem("Halve 7", None, "N0 / 2", ("3.5", "none of these"), "b"),
    ]
    monkeypatch.setattr(Corpus, "load", lambda _, part: {"train": train, "test": test}[part])
    parts = json.loads(cli("data", "audit", "toy", "--json")[1])["parts"]
    assert parts["train"]["distinct"] == {"exact": 2, "masked": 2}
    assert parts["test"]["overlap"] == {"train": {"exact": 1, "masked": 2}}
    assert parts["test"]["flaws"] == {
        "no_numeric_answer": ["Halve 7"],
        "no_usable_equation": ["Four times 3"],
        "equation_misses_answer": ["Add 4 and 4!"],
        "equation_misses_option": ["Add 4 and 4!", "Halve 7"],
        "option_without_number": ["Halve 7"],
        "gold_option_repeated": ["Four times 3"],
    }
    ceilings = parts["test"]["ceilings"]
    assert [own["answer_accuracy"] for own in ceilings.values()] == [0.75, 0.25]
    text = cli("data", "audit", "toy")[1]
    assert "2 (50.0%)" in text and "Another option has the gold value" in text


def test_the_known_overlap_of_the_real_data(mirror):
    assert audit_dataset("math23k")["parts"]["test"]["overlap"]["train"] == {
        "exact": 0,
        "masked": 82,
    }
    mawps = audit_dataset("mawps", against="svamp")["parts"]["all"]
    assert mawps["distinct"] == {"exact": 2153, "masked": 1905}
    assert mawps["overlap"]["other_folds"] == {"exact": 351, "masked": 668}
    assert mawps["overlap"]["svamp"]["exact"] > 1000  # SVAMP trains on MAWPS
    mathqa = audit_dataset("mathqa")
    if not (Path(mirror) / "shaigue/mathqa/data/MathQA/train.json").exists():
        assert list(mathqa["unavailable"]) == ["train"]
    assert len(mathqa["parts"]["test"]["flaws"]["gold_option_repeated"]) == 34


def test_slices_and_the_floor():
    train = [
        problem("Bo buys 2 figs and 3 figs", 5, "N0 + N1"),
        problem("Bo has 7 figs and loses 3", 4, "N0 - N1"),
        problem("Cy has 9 pens and loses 1"),
        problem("Cy has 9 pens and loses 1 and 1", 7, "N0 - N1 - N2"),
    ]
    scored = [
        replace(problem("Cy has 8 pens and loses 2", 6, "N0 - N1"), category="change"),
        problem("Cy buys 4 bags of 5 figs", 20, "N0 * (N1 * 1)"),
        problem("Just 4", 4),
    ]
    facts = describe_problems(train, scored)
    assert facts["seen"] == facts["floor_answer_accuracy"] == [True, False, False]
    assert (facts["operators"], facts["category"]) == ([1, 2, None], ["change", None, None])
    assert most_similar(train, scored) == [train[1], train[0], None]
    assert most_similar([], scored) == [None] * 3


@given(st.lists(st.lists(st.sampled_from("abcd7"), min_size=1).map(" ".join), min_size=1))
def test_a_training_problem_is_most_similar_to_one_with_its_words(texts):
    train = [problem(text, 1, "1") for text in texts]
    for asked, found in zip(train, most_similar(train, train), strict=True):
        assert set(found.question.tokens) == set(asked.question.tokens)


def test_svamp_is_also_scored_with_its_questions_removed(mirror, tmp_path):
    cut, whole = (Corpus.open("svamp").load(part) for part in ("test-without-questions", "test"))
    assert all(w.question.text.startswith(c.question.text) for c, w in zip(cut, whole, strict=True))
    assert not any("?" in c.question.tokens for c in cut)
    metrics = run_one({"dataset": "svamp", "preset": "smoke"}, out=tmp_path)["metrics"]
    assert 0.03 < metrics["question_removed_accuracy"] != metrics["answer_accuracy"]
    assert metrics["question_removed_accuracy"] == pytest.approx(
        metrics["answer_accuracy"], abs=0.1
    )
