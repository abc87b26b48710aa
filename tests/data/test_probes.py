"""Probes: what each changes, and what all must keep."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import Problem, export_dataset, load_problems
from mwpbench.data.chinese import segmented
from mwpbench.data.probes import PROBES, apply_probe
from mwpbench.data.text import RAW, read_question
from mwpbench.expr.binding import bind
from mwpbench.expr.parse import parse


def problem(text, equation):
    question = segmented(read_question("p", text, RAW))
    tree = bind(parse(equation), question.numerals)
    return Problem(question, tree.evaluate(question.numbers), tree)


def probed(name, text, equation="9 - 4"):
    return apply_probe(name, [problem(text, equation)], "en" if text.isascii() else "zh")[0]


@pytest.mark.parametrize(
    ("text", "first", "without"),
    [
        (
            "Ann has 9 figs. Mr. Li ate 4. How many are left?",
            "How many are left? Ann has 9 figs. Mr. Li ate 4.",
            "Ann has 9 figs. Mr. Li ate 4.",
        ),
        (
            "Ann has 9 figs. If she eats 4, how many are left?",
            "How many are left? Ann has 9 figs. She eats 4.",
            "Ann has 9 figs. She eats 4.",
        ),
        (
            "ann has 9 figs . if she eats 4 how many are left ?",
            "how many are left ? ann has 9 figs . she eats 4 .",
            "ann has 9 figs . she eats 4 .",
        ),
        (
            "Ann has 9 figs. How many are left after 4 days?",
            "How many are left after 4 days? Ann has 9 figs.",
            None,
        ),
        (
            "小红有9个苹果，如果吃了4个，还剩多少个？",
            "还剩多少个？小红有9个苹果，吃了4个．",
            "小红有9个苹果，吃了4个．",
        ),
        ("小红有9个苹果，吃了4个，还剩多少个？（不算坏的）", None, None),
        ("How many are 9 less 4?", None, None),
        ("Ann has 9 figs and eats 4. The rest is", None, None),
    ],
)
def test_moving_and_removing_the_question(text, first, without):
    found = (probed(name, text) for name in ("question-first", "no-question"))
    assert [changed and changed.question.text for changed in found] == [first, without]


@pytest.mark.parametrize(
    "text",
    ["Ann has 9 figs. She eats 4. How many are left?", "小红有9个苹果。吃了4个，还剩多少个？"],
)
def test_a_distractor_adds_one_new_number_before_the_question(text):
    changed = probed("distractor", text)
    (added,) = Counter(changed.question.numbers) - Counter([9, 4])
    assert added != 5 == changed.answer and changed.question.text.endswith(text[-7:])


@given(st.integers(2, 500), st.integers(2, 40), st.integers(2, 500))
def test_new_numbers_keep_a_problem_sensible(each, friends, kept):
    total = each * friends + kept
    text = f"Of {total} figs Ann keeps {kept}, on May 3rd. She gives 50% more to {friends} friends."
    if changed := probed("numbers", text, f"({total} - {kept}) / {friends}"):
        total, kept, day, share, friends = changed.question.numbers
        assert changed.answer == (total - kept) / friends != each and (day, share) == (3, 0.5)
        assert changed.answer >= 1 and changed.answer.is_integer()
        assert read_question("p", changed.question.text, RAW).numbers == changed.question.numbers


@pytest.mark.parametrize(
    ("text", "equation"),
    [
        ("Ann has 19 figs, eats 12 and buys 30.", "7 + 30"),  # a result that is kept as a constant
        ("Ann has 19 figs and eats 12, so 7 are left. She buys 30.", "19 - 12 + 30"),
    ],
)
def test_numbers_are_not_changed_if_one_may_follow_from_others(text, equation):
    assert probed("numbers", text, equation) is None


@given(st.integers(8, 400))
def test_a_number_stays_within_what_the_words_allow(pages):
    changed = probed("numbers", f"Ann reads {pages} pages on 6 days a week.", f"{pages} * 6")
    assert changed.question.numbers[1] < 7


def test_numbers_are_refused_where_equations_are_in_doubt(cli, tmp_path):
    row = {"text": "Add 19 and 12.", "answer": 31, "equation": "19+12", "labelled_by": "ENUM"}
    (tmp_path / "labelled.json").write_text(json.dumps([row | {"split": "test"}]))
    for dataset in "mathqa", tmp_path / "labelled.json":
        status, _, message = cli("data", "export", dataset, "--probe", "numbers")
        assert status == 2 and "cannot compute answers" in message


def test_an_export_says_how_many_problems_were_skipped(cli):
    _, printed, message = cli("data", "export", "toy", "--split", "test", "--probe", "numbers")
    assert f"{300 - len(printed.splitlines())} of" in message


def test_numbers_are_not_changed_without_a_sound_equation():
    sound = problem("Ann has 9 figs and eats 4.", "9 - 4")
    cases = [sound, Problem(sound.question, 6, sound.equation), Problem(sound.question, 5)]
    assert [bool(changed) for changed in apply_probe("numbers", cases, "en")] == [
        True,
        False,
        False,
    ]


@given(
    st.text("ab 12.?,％多少，。(%$", max_size=30),
    st.sampled_from(list(PROBES)),
    st.sampled_from(["en", "zh"]),
)
def test_any_text_is_changed_or_skipped(text, name, language):
    question = read_question("p", text, RAW)
    (changed,) = apply_probe(name, [Problem(question, None)], language)
    assert not changed or Counter(changed.question.numbers) >= Counter(question.numbers)


def check_every_probe(dataset, language, least):
    problems = load_problems(dataset)
    for name in PROBES:
        changed = apply_probe(name, problems, language)
        assert changed == apply_probe(name, problems[::-1], language)[::-1]
        pairs = [(old, new) for old, new in zip(problems, changed, strict=True) if new]
        assert len(pairs) > least * len(problems), name
        for old, new in pairs:
            question = new.question
            assert (question.id, new.group) == (
                old.question.id,
                old.group,
            ) and question != old.question
            if old.equation and (value := old.equation.evaluate(old.question.numbers)):
                expected = new.answer if name == "numbers" else value
                assert new.equation.evaluate(question.numbers) == pytest.approx(expected)
            assert (new.answer == old.answer) == (name != "numbers")


def test_every_probe_keeps_the_toy_equations_in_step():
    check_every_probe("toy", "en", 0.5)


@pytest.mark.parametrize(("dataset", "language"), [("svamp", "en"), ("math23k", "zh")])
def test_every_probe_on_real_problems(mirror, dataset, language):
    check_every_probe(dataset, language, 0.75)


def test_an_export_reads_back_as_a_dataset(cli, tmp_path):
    lines = cli("data", "export", "toy", "--probe", "numbers")[1]
    (tmp_path / "probed.jsonl").write_text(lines)
    answers = {row["id"]: row["answer"] for row in map(json.loads, lines.splitlines())}
    read = load_problems(tmp_path / "probed.jsonl", "all")
    assert {p.question.id: p.equation.evaluate(p.question.numbers) for p in read} == pytest.approx(
        answers
    )
    assert list(export_dataset("toy", probe="numbers")["id"]) == list(answers)
    assert "Did you mean 'numbers'" in cli("data", "export", "toy", "--probe", "number")[2]
