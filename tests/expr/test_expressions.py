import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import Expr, ExpressionError, Slot
from mwpbench.data.readers.common import parse_as_published
from mwpbench.expr.binding import bind
from mwpbench.expr.equivalence import equivalent
from mwpbench.expr.numerals import Numeral
from mwpbench.expr.parse import parse
from mwpbench.expr.printing import to_infix
from mwpbench.expr.program import parse_program


def trees(leaves, operators="+-*/^"):
    prefixes = st.recursive(
        leaves.map(lambda leaf: (leaf,)),
        lambda sub: st.builds(lambda o, a, b: (o, *a, *b), st.sampled_from(operators), sub, sub),
        max_leaves=10,
    )
    return prefixes.map(Expr)


SLOTS = st.builds(Slot, st.integers(0, 3))
ANY_TREE = trees(SLOTS | st.floats(allow_nan=False, allow_infinity=False))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x=(13-3)*4", 40),
        ("7*8=x", 56),
        ("X = ( 9.0 / 4.0 )", 2.25),
        ("hours = 3 * 0.5", 1.5),
        ("x=60/[2*(1+2)]", 10),
        ("x=80*(1-25%)", 60),
        ("x=2(1/4)*4", 9),
        ("2((1)/(4))", 2.25),
        ("x=1-(-(1/4))", 1.25),
        ("6 / -2", -3),
        ("-2^2", -4),
        ("2^-1*6", 3),
        ("2**3", 8),
        ("2^3^2", 512),
        ("10-4-3", 3),
        ("1,200 ÷ 4 × ２ − 1", 599),
        ("（1＋2）＊3", 9),
        ("- * 4 5 2", 18),
        ("+ -4 1", -3),
        ("2 * pi", 2 * math.pi),
        ("1e3 + .5", 1000.5),
        ("(" * 5000 + "1" + ")" * 5000, 1),
    ],
    ids=lambda case: str(case)[:20],
)
def test_spellings(text, value):
    assert parse(text).evaluate() == pytest.approx(value)


def test_math23k_and_mawps_raise_to_powers_from_the_left():
    assert parse_as_published("2^3^2").evaluate() == 64


def test_newlines_in_an_equation_are_spaces():
    assert parse("7" + "\n" * 19_000 + "- 2") == parse("7 - 2")


@pytest.mark.parametrize("text", ["- number1 number0", "N1 - N0", "temp_1-temp_0", "N_1 - n0"])
def test_slots(text):
    assert parse(text) == Expr(("-", Slot(1), Slot(0)))


@pytest.mark.parametrize(
    "text",
    [
        *["", "x=", "1 +", "* 3", "(1", "1)", "()", "1 2", "2(3)", "3 apples", "1e999", "1(1/0)"],
        *["x-9=4", "x=0.3=0.2", "__import__('os')", "+".join("1" * 600), "1" * 30_000],
    ],
    ids=lambda text: text[:20],
)
def test_non_expressions_are_refused(text):
    with pytest.raises(ExpressionError):
        parse(text)


@pytest.mark.parametrize(
    "text", ["1/0", "9^(9^(9^9))", "(0-8)^0.5", "0^-1", "1/(1e308*10)", "N2", "1e308+1e308"]
)
def test_undefined_values_are_none(text):
    assert parse(text).evaluate([1, 2]) is None


@given(st.text("0123456789+-*/^()[].,%=xNe ½（", max_size=30) | st.text(max_size=30))
def test_any_text_is_refused_or_has_a_finite_value_or_none(text):
    try:
        value = parse(text).evaluate([2.0])
    except ExpressionError:
        return
    assert value is None or math.isfinite(value)


@given(ANY_TREE)
def test_printing_then_parsing_gives_the_same_tree(tree):
    assert parse(to_infix(tree)) == tree


@given(trees(st.integers(1, 9).map(float), "+-*"))
def test_evaluation_equals_exact_recursive_arithmetic(tree):
    def exact(symbols):
        symbol = next(symbols)
        if not isinstance(symbol, str):
            return Fraction(symbol)
        left, right = exact(symbols), exact(symbols)
        return {"+": left + right, "-": left - right, "*": left * right}[symbol]

    assert tree.evaluate() == exact(iter(tree.prefix))


def test_printing_shows_the_numbers():
    assert to_infix(parse("(N0 - N1) * 0.5 / N2"), [9, -4, 2.5]) == "(9 - (-4)) * 0.5 / 2.5"


def test_binding():
    numerals = [Numeral(3, "3"), Numeral(0.4, "(2/5)"), Numeral(3, "3"), Numeral(1, "100%")]
    bound = bind(parse("x=3*(1-(2/5))/7"), numerals)
    assert to_infix(bound) == "N0 * (1 - N1) / 7"
    assert bound.prefix[2].twins == (2,)
    assert to_infix(bind(parse("2/5+1"), [Numeral(2, "2"), Numeral(1, "1")])) == "N0 / 5 + N1"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("N0 + N1", "N1 + N0", True),
        ("N0 * (N1 - N2)", "N0 * N1 - N2 * N0", True),
        ("N0 / N1 / N2", "N0 / (N1 * N2)", True),
        ("N0 * 0.01", "N0 / 100", True),
        ("N0 ^ 2", "N0 * N0", True),
        ("(N0 + N1) ^ 0.5", "(N1 + N0) ^ (1 / 2)", True),
        ("N0 + N1", "N3 + N1", True),  # the text gives 2 twice
        ("N0 + N3", "N0 * N3", False),  # though both make 4
        ("N0 - N1", "N1 - N0", False),
        ("N0 ^ N1", "N1 ^ N0", False),
        ("N0 * N1", "2 * N1", False),
        ("N0 / (N1 - N1)", "N0 / (N1 - N1)", False),
        ("N7", "N7", False),
    ],
)
def test_equivalence(first, second, same):
    assert equivalent(parse(first), parse(second), [2, 4, 7, 2]) is same


@given(trees(SLOTS, "+*/"), trees(SLOTS, "+*/"))
def test_equivalence_agrees_with_values_at_an_arbitrary_point(first, second):
    point = [math.e, math.pi, 2**0.5, 0.5772156649]
    close = math.isclose(first.evaluate(point), second.evaluate(point), rel_tol=1e-11)
    assert equivalent(first, second, point) is close
    assert equivalent(Expr(("/", "*", *first.prefix, *second.prefix, *second.prefix)), first, point)


@pytest.mark.parametrize(
    ("program", "infix"),
    [
        ("add(n0,n1)|divide(#0,const_2)|", "(N0 + N1) / 2"),
        ("multiply(n1, const_0_25)", "N1 * 0.25"),
        ("add(n0,n0)|subtract(n1,n0)|multiply(#1,#1)", "(N1 - N0) * (N1 - N0)"),
        ("rectangle_perimeter(n0,n1)|sqrt(#0)|inverse(#1)", "1 / (2 * (N0 + N1)) ^ 0.5"),
    ],
)
def test_programs(program, infix):
    assert to_infix(parse_program(program)) == infix


def test_a_geometry_step_has_its_textbook_value():
    assert parse_program("triangle_area_three_edges(n0,n1,n2)").evaluate([3, 4, 5]) == 6


DOUBLING = "add(n0,n0)|" + "|".join(f"add(#{step},#{step})" for step in range(60))


@pytest.mark.parametrize("program", ["", "factorial(n0)", "add(n0)", "add(n0,#0)", "add", DOUBLING])
def test_unusable_programs(program):
    with pytest.raises(ExpressionError):
        parse_program(program)
