import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench.expr.answers import read_answer, same_answer
from mwpbench.expr.numerals import format_number
from mwpbench.expr.options import choose_option, option_value, split_options


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$27.00", 27),
        ("-$4", -4),
        ("−8", -8),
        (".25", 0.25),
        ("7,250", 7250),
        ("2,000,100.5", 2000100.5),
        ("2.5e2", 250),
        ("３５．５", 35.5),
        ("5/8", 0.625),
        ("((5)/(8))", 0.625),
        ("2 1/4", 2.25),
        ("-2(1/4)", -2.25),
        ("2((1)/(4))", 2.25),
        ("2¼", 2.25),
        (r"\dfrac{5}{8}", 0.625),
        (r"1\frac{1}{2}", 1.5),
        ("35%", 0.35),
        (r"7.5 \%", 0.075),
        ("36 (plums)", 36),
        ("40 cm^2", 40),
        ("40 m²", 40),
        ("40 cm2", 40),
        ("y = 0", 0),
        ("Eleven", 11),
        ("two hundred and forty-one", 241),
        ("17, all told", 17),
        ("pages 10-25", 25),
        ("He had 8 and lost 2, leaving 6.", 6),
        ("The answer is 6, since 8 less 2 leaves that.", 6),
        ("Answer: 8 - 2 = 6\nChecked in 2 ways.", 6),
        ("8 - 2 = 6 kites #### 6", 6),
        (r"Thus \boxed{\frac{1}{4}}, from 2 / 8.", 0.25),
        (r"\boxed{1{,}200}", 1200),
        ("答案是 45 元，共 3 步", 45),
        *[(text, None) for text in ["", "no idea", "someone", "4/0", "nan", "inf", "1e999"]],
    ],
)
def test_reading(text, value):
    assert read_answer(text) == value


def test_percent_follows_the_convention():
    assert read_answer("35 %", percent=1) == 35


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_number_reads_back(value):
    assert read_answer(f"It comes to {format_number(value)}.") == value


@given(st.text("0123456789/(), .-%e\\{}:", max_size=25) | st.text(max_size=25))
def test_any_text_gives_a_finite_value_or_none(text):
    for value in read_answer(text), option_value(text):
        assert value is None or math.isfinite(value)


def test_comparison():
    assert same_answer(1 / 3, 0.33333) and same_answer(0, 0)
    assert not same_answer(0.3335, 1 / 3)
    assert not same_answer(None, None) and not same_answer(math.nan, 1)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a ) 4 , b ) 6.5 , c ) data inadequate", [4, 6.5, None]),
        ("a ) rs . 90 , b ) $ 95 , c ) 99 m 2", [90, 95, 99]),
        ("a ) - 3 , b ) – 1 / 4 , c ) 5 3 / 4 % , d ) 2 : 5", [-3, -0.25, 5.75, 0.4]),
        ("a ) 3,500 , b ) 40 000 , c ) 2 , 750 , d ) 1 , 20,000", [3500, 40000, 2750, 120000]),
        ("a ) a ) 8 , b ) b ) 9", [8, 9]),
        ("['a ) 21', 'b ) 22 m', 'c ) 23']", [21, 22, 23]),
        ("a ) four , b ) nineteen , c ) . 5 , d ) 1 / 0", [4, 19, 0.5, None]),
        ("A) 1, B) 2", [1, 2]),
        ("a) 1\nb) 2", [1, 2]),
        ("a ) 1 , b ) ( c ) 2", [1, 2]),
        ("7, 8, 9", []),
    ],
)
def test_options(text, values):
    assert [option_value(option) for option in split_options(text)] == values


def test_the_nearest_option_wins_and_the_first_on_a_tie():
    options = ["none", "9", "11", "11", "20"]
    assert [choose_option(value, options, "id") for value in (-5, 10, 12, 1e9)] == list("bbce")


def test_the_fallback_is_fixed_by_the_id_and_even():
    guesses = [choose_option(None, "12345", f"test-{row}") for row in range(2000)]
    assert "".join(guesses[:8]) == "dbadeded"
    assert all(340 < count < 460 for count in Counter(guesses).values())
    assert choose_option(3, ["x"] * 5, "test-0") == guesses[0]
