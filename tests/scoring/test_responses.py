"""Reading a model's response. The examples are made up, and their values model-labelled."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench.expr.numerals import format_number
from mwpbench.scoring.responses import read_response


def value(text, question="", percent=0.01):
    quantity = read_response(text, question).quantity
    return quantity and quantity.value(percent)


SPELLINGS = [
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
    (r"\boxed{\tfrac58}", 0.625),
    (r"\boxed{-\frac{1}{2}}", -0.5),
    (r"\boxed{\frac{\sqrt{2}}{2}}", 0.5**0.5),
    (r"\boxed{3\pi}", 3 * math.pi),
    (r"\boxed{1.5 \times 10^{3}}", 1500),
    (r"\boxed{3^{4}}", 81),
    (r"\boxed{0.1\overline{6}}", 1 / 6),
    (r"\boxed{47\,000 \text{ m}^2}", 47000),
    (r"\boxed{90^\circ}", 90),
    ("0.666...", 2 / 3),
    ("1,00,000", 100_000),
    ("$1.2 billion", 1.2e9),
    ("7k", 7000),
    ("5 and 3/4 laps", 5.75),
    ("two and a half", 2.5),
    ("two-thirds", 2 / 3),
    ("six point two five", 6.25),
    ("half a dozen", 6),
    ("negative eleven", -11),
    ("15 percent", 0.15),
    ("三百零五元", 305),
    ("两千五", 2500),
    ("一亿二千万", 1.2e8),
    ("1.2万", 12000),
    ("3.5千米", 3.5),
    ("负八", -8),
    ("四分之三", 0.75),
    ("百分之二十", 0.2),
]
ANNOUNCED = [
    ("**Final Answer**: 31, after 4 tries", 31),
    ("### Answer\n\n64 tiles, in 8 rows.", 64),
    ("#### 1. Pears\n2 x 8 = 16\n#### 2. Rest\n40 - 16 = 24\nSo **24** stay in the 3 crates.", 24),
    ("<answer>9</answer>\nThat took 3 tries.", 9),
    ('```json\n{"steps": ["9-4=5"], "final_answer": "5 figs", "confidence": 0.9}\n```', 5),
    ('{"answer": 7, "why": "a wrong answer is 4"}', 7),
    ('{"answer": 1200, "tries": 3}', 1200),
    ("The answer to the question is 8 - 2.", 6),
    ("The answer is 12 (3 x 4).", 12),
    ("The answer is 30 (Monday) + 4 (Friday) = 34 calls.", 34),
    ("The answer is 1/3 or 0.33.", 1 / 3),
    ("The answer is 5. Wait, that is wrong. It should be 6.", 6),
    ("The answer is 12. A common mistake is to forget the tax. That gives 10.", 12),
    ("Answer:\nf = 2t = 2 x 15 = 30\n\nf + t = 45", 45),
    ("Put your answer in \\boxed{}. We get 3+4=7.", 7),
    ("3×4=12（个）\n答：3个盒子一共有12个苹果。", 12),
    ("<think>The answer is 3. No, one was lost.</think>\nHe keeps 2.", 2),
    ("The answer is 3? No.</think> He keeps 2.", 2),
]
RUN_ON = [
    "\n\nQuestion: Tom has 4 pens and loses 2. How many?\nAnswer: 4-2=2\n#### 2",
    "\nQuestion: A baker has a dozen rolls. He sells half. How many stay?\n#### 6",
    "\n\nA farmer has 14 cows and sells 8 of them. How many are left?\n14-8=6\n#### 6",
    " Q: If 3 cats eat 2 fish each, how many go? The answer is 6.",
    "\n\n题目：树上有 7 只鸟，飞走 3 只，还剩几只？\n答案是 4。",
    "<|im_end|>The answer is 4.",
]
NO_ANSWER = [
    *["", "no idea", "someone", "4/0", "nan", "inf", "1e999", "9^999999", "无法确定。"],
    "I am not sure about this one.",
    "There is not enough information. He has 5 cats, but the dogs are not given.",
    "HTTP 500 Internal Server Error",
    "Rate limit exceeded. Retry in 20 seconds.",
    '{"answer": null, "tries": 3}',
    "<think>So far the answer is 5, but",
    "The answer is 5 or 6.",
    "The answer is 3,5",
    "Answer: 2 hours 30 minutes",
]


@pytest.mark.parametrize(("text", "expected"), SPELLINGS + ANNOUNCED)
def test_reading(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize("more", RUN_ON)
def test_a_question_of_the_models_own_is_cut_off(more):
    assert value(f"80 - 8 = 72\n#### 72{more}") == 72


def test_a_restated_problem_or_a_sub_question_is_not_cut_off():
    question = "Ann has 9 figs and eats 4. How many are left?"
    assert value(f"Question: {question}\nAnswer: 9 - 4 = 5", question) == 5
    steps = "Question 1: How many at first?\nThe answer is 9.\nQuestion 2: And then?\nAnswer: 5"
    assert value(steps, question) == 5


@pytest.mark.parametrize("text", NO_ANSWER)
def test_no_value_is_made_up(text):
    assert value(text) is None


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("Bo buys 6 hats at $7. What does he pay?", "He pays $42 for 6 hats.", 42),
        ("Bo buys 6 hats at $7. What does he pay?", "Answer: 6 hats cost $42.", 42),
        ("Bo has 8 and gives 4 away. How many are left?", "So he has 4.", 4),
        ("How many hours do 3 films take?", "They take 360 minutes (6 hours).", 6),
        ("How many red and blue?", "The answer is 9 (5 red + 4 blue).", 9),
        ("How many cats are there?", "There are 8 cats and 70 dogs.", 8),
        ("How many million people live there?", "The answer is 3 million.", 3),
        ("一共多少万元？", "答：一共3万元。", 3),
        ("一共多少元？", "答：一共3万元。", 30000),
    ],
)
def test_the_problem_tells_a_result_from_a_given_number_or_a_unit(question, text, expected):
    assert value(text, question) == expected


@pytest.mark.parametrize("text", ["35 %", "35 percent", r"\boxed{35\%}", "百分之三十五"])
def test_percent_follows_the_convention(text):
    assert (value(text), value(text, percent=1)) == (0.35, 35)


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        (r"\boxed{\mathbf{C}}", "c"),
        (r"\boxed{\textbf{(D) } 40}", "d"),
        ("答案：B", "b"),
        ("故选A。", "a"),
        ("Answer:\nE) 15", "e"),
        ('{"answer": "A"}', "a"),
        ("The answer is A because 3 is odd", "a"),
        ("So it is 40, which is option D.", "d"),
        ("Option A is wrong. Option C is right.", "c"),
        ("A total of 40 are left.", None),
        ("Answer: B takes 12 days", None),
        ("(a + b) = 12", None),
        ("The answer is B and C", None),
        ("Answer: F", None),
    ],
)
def test_letters(text, letter):
    assert read_response(text, options=5).letter == letter


FRAMES = ["{}", "It comes to {}.", "**Answer:** {}\nChecked 2 times.", "<answer>{}</answer>"]
FRAMES += ["\\boxed{{{}}}", '{{"answer": {}}}', "<think>The answer is 3.</think>答案是{}。"]


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(FRAMES))
def test_a_printed_number_reads_back(number, frame):
    assert value(frame.format(format_number(number))) == number


PIECES = [
    *"0127/(),.-%e{}:^√π\n= *万点十两",
    "\\frac",
    "\\boxed{",
    "answer is ",
    "one ",
    "分之",
    "Q:",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text(max_size=25))
def test_any_text_gives_a_finite_value_or_none(text):
    found = value(text, text[::-1])
    assert found is None or math.isfinite(found)
    assert read_response(text, options=2).letter in (None, "a", "b")
