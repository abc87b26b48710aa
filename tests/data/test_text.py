import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench.data.text import MATH23K, MATHQA, MAWPS, RAW, read_question
from mwpbench.problem import masked_text


@pytest.mark.parametrize(
    ("convention", "text", "numbers"),
    [
        (RAW, "Tea is $2.40, and cake is $3.", [2.4, 3]),
        (RAW, "Of 18,000 fans, 450 left.", [18000, 450]),
        (RAW, "She scored 6, 7 and 8.", [6, 7, 8]),
        (RAW, "A 3-day trip of 40km, on pages 12-19.", [3, 40, 12, 19]),
        (RAW, "It fell to −6 and then by .5 more.", [-6, 0.5]),
        (RAW, "Use 1/4 of 2 1/2 cups, or 15% less.", [0.25, 2.5, 0.15]),
        (RAW, "水池有水３６０升，放掉2(1/2)升和10%。", [360, 2.5, 0.1]),
        (RAW, "A debt of -€7 on 25 000 shares, and 3 200-page books.", [-7, 25000, 3, 200]),
        (RAW, "Pour 1 ¼ cups on 30 cm2 and 4m3 of H2O.", [1.25, 30, 4, 2]),
        (RAW, "6月-8月卖了２，５００件，得分是100，200，300。", [6, 8, 2500, 100, 200, 300]),
        (MATH23K, "长 2(1/4) 米 ， 宽 30cm ， 用 去 (2/5) 和 15% 的 MP3", [2.25, 30, 0.4, 0.15]),
        (MAWPS, "A 2.5-pound mp3 at 15% off 1,200 or -3 .", [2.5, 3, 15, 1200, -3]),
        (MATHQA, "rs . 1,20,000 at 12.5 % for 3 / 4 of m ²", [120000, 12.5, 3, 4]),
    ],
)
def test_numbers(convention, text, numbers):
    assert list(read_question("p", text, convention).numbers) == numbers


def test_a_unit_becomes_its_own_token():
    question = read_question("p", "宽 30cm 的 (2/5) 和 15%", MATH23K)
    assert question.tokens == ("宽", "30", "cm", "的", "(2/5)", "和", "15%")
    assert [numeral.kind for numeral in question.numerals] == ["plain", "fraction", "percent"]


@given(st.sampled_from([MATH23K, MAWPS, MATHQA]), st.text("01.,/()%- ab米", max_size=40))
def test_tokens_lose_nothing_and_positions_point_at_numbers(convention, text):
    question = read_question("p", text, convention)
    assert "".join(question.tokens) == "".join(text.split())
    assert all(set(question.tokens[at]) & set("01") for at in question.positions)


def test_a_template_ignores_numbers_case_and_punctuation():
    masked = [
        masked_text(read_question("p", text, RAW))
        for text in ("Bo has 3 figs.", "bo  has 12 figs", "Bo has 3 dates.")
    ]
    assert masked[0] == masked[1] != masked[2]
