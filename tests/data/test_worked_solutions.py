"""GSM8K's equations follow the marked steps of its solutions, or there is none."""

import json

import pytest

from mwpbench import load_problems
from mwpbench.expr.printing import to_infix


@pytest.fixture
def read(tmp_path):
    def problem(text, solution):
        (tmp_path / "mine.json").write_text(json.dumps([{"question": text, "answer": solution}]))
        return load_problems(tmp_path / "mine.json", "all")[0]

    return problem


@pytest.mark.parametrize(
    ("text", "solution", "equation"),
    [
        ("Sam has 9 figs, eats 4 and buys 7.", "<<9-4=5>> <<5+7=12>> #### 12", "N0 - N1 + N2"),
        ("Sam has 18 figs and eats half.", "<<18/2=9>> #### 9", "N0 / 2"),
        ("Sam eats 20% of 45 figs.", "<<45*.2=9>> #### 9", "N1 * (N0 / 100)"),
        # The 6 is the first step's result, and not the text's, as every step is used.
        (
            "Sam, 6, has 9 figs, eats 3, sells at 5.",
            "<<9-3=6>> <<6*5=30>> #### 30",
            "(N1 - N2) * N3",
        ),
        ("A square has sides of 7 m.", "<<7*7=49>> #### 49", "N0 * N0"),
        ("Sam has 9 figs and eats 4.", "<<9=9>> so 9 - 4 = <<9-4=5>>5 #### 5", "N0 - N1"),
    ],
)
def test_steps_are_joined(read, text, solution, equation):
    found = read(text, solution).equation
    assert (found and to_infix(found)) == equation


@pytest.mark.parametrize(
    ("text", "solution", "cause"),
    [
        (
            "Sam has 9 figs, eats 4 and buys 7.",
            "<<5+7=12>> #### 12",
            "5 is from a step that is not",
        ),
        (
            "Of 60 figs Sam has 30, and 8 rot.",
            "60-30 = <<30=30>>30 <<30-8=22>> #### 22",
            "not marked",
        ),
        ("Sam has 2 bags of 9, Al twice that.", "<<2*9=18>> <<18*2=36>> #### 36", "several ways"),
        ("Sam has 100 figs and eats 7%.", "<<100*7/100=7>> #### 7", "several ways"),
        ("Sam runs 5 km on weekdays.", "<<5*5=25>> #### 25", "several ways"),
        ("How many legs have 4 dogs?", "<<4*4=16>> #### 16", "a number twice"),
        ("Sam has 9 figs, eats 4 and buys 7.", "<<9-4=5>> <<9+7=16>> #### 16", "is not used"),
        ("Sam has 9 figs and eats 4.", "<<9-4=5>> and one more #### 6", "do not lead to"),
    ],
)
def test_steps_that_leave_a_doubt_give_no_equation(read, text, solution, cause):
    problem = read(text, solution)
    assert problem.equation is None and cause in problem.flaw
