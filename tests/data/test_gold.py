"""A gold answer is read whole, or refused."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, load_problems, score_file
from mwpbench.data.gold import gold_value
from mwpbench.expr.numerals import format_number

READ = {
    "one quarter": 0.25,
    "two dozen eggs": 24,
    "1.5 billion": 1.5e9,
    "12万": 120_000,
    "6千克": 6,
    "百分之35": 0.35,
    "negative 7": -7,
    "- 7": -7,
    "3²": 9,
    "√9": 3,
    "about 40 m²": 40,
    "x = 2 + 5 = 7": 7,
    "There are 8 marbles.": 8,
    "Rs. 1,250": 1250,
    "3 + 4 = 7\n#### 7": 7,
}
REFUSED = ["07. Okt", "2-avr.", "9 Jun", "March 5th", "3/4/2026", "Err:511", "#NUM!", "5 squared"]
REFUSED += ["at least 5", "<5", "5+", "5!", "2x", "3M", "5 or more", "10-12", "3:30", "3 ft 4 in"]
REFUSED += ["half of 10", "log 100", "3成", "20多", "1/0", "8 - 2", "#### 5 or 6"]
LAYOUTS = {
    "ours": lambda cell: {"text": "Twice 4?", "answer": cell},
    "GSM8K": lambda cell: {"question": "Twice 4?", "answer": f"So:\n#### {cell}"},
    "SVAMP": lambda cell: {"Body": "Take 4.", "Question": "Twice?", "Answer": cell},
    "slots": lambda cell: {"Question": "Twice number0 ?", "Numbers": "4", "Answer": cell},
}


@pytest.fixture(params=LAYOUTS)
def dataset(request, tmp_path):
    def write(cell):
        (tmp_path / "gold.json").write_text(json.dumps([LAYOUTS[request.param](cell)]))
        return tmp_path / "gold.json"

    return write


def test_a_cell_is_read_whole_and_equals_itself_as_a_response(dataset, tmp_path):
    for cell, value in READ.items():
        assert load_problems(dataset(cell))[0].answer == value, cell
        (tmp_path / "mine.json").write_text(json.dumps([{"id": 1, "answer": cell}]))
        assert score_file(tmp_path / "mine.json", dataset(cell))["answer_accuracy"] == 1, cell


def test_a_cell_that_might_mean_otherwise_is_refused_with_its_record(dataset):
    for cell in REFUSED:
        with pytest.raises(MwpbenchError, match=r"gold.json, record 1: '[aA]nswer'"):
            load_problems(dataset(cell))
            pytest.fail(f"{cell} was read")


def test_a_scale_that_the_question_asks_for_is_the_unit():
    assert (
        gold_value("3万元", "一共多少万元？") == gold_value("3 million", "How many million?") == 3
    )


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 999))
def test_a_number_is_read_but_never_one_of_two(number, other):
    assert gold_value(f"{format_number(number)} figs") == number
    assert gold_value(f"{format_number(number)} figs and {other} pears") is None
