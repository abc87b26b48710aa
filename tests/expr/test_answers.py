import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench.expr.answers import same_answer
from mwpbench.expr.options import choose_option, option_value, split_options


@given(st.text("0123456789/(), .-%e\\{}:", max_size=25) | st.text(max_size=25))
def test_any_option_has_a_finite_value_or_none(text):
    assert option_value(text) is None or math.isfinite(option_value(text))


@pytest.mark.parametrize(
    ("value", "gold", "same"),
    [
        (0.33333, 1 / 3, True),
        (0.3335, 1 / 3, False),
        (0.1 + 0.2 - 0.3, 0, True),
        (0.00001, 0, False),
        (0, 0.00003, False),
        (0.00004, 0.00003, False),
        (1 / 33333, 0.00003, True),
        (9e12 + 0.002, 9e12, True),  # as near as floats of that size come
        (9e12 + 1, 9e12, False),
        (None, None, False),
        (math.nan, 1, False),
    ],
)
def test_the_tolerance_suits_the_answers_size(value, gold, same):
    assert same_answer(value, gold) is same


@given(st.floats(1e-11, 1e13), st.sampled_from([1, -1]))
def test_an_answer_of_any_size_equals_itself_and_not_zero_or_its_double(size, sign):
    gold = sign * size
    assert same_answer(gold / 3 * 3, gold)
    assert not any(same_answer(other, gold) for other in (0, -gold, 2 * gold))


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
