"""`method.respell`: gold equations in the spelling that ENUM would choose."""

import random

import pytest

from mwpbaselines.methods.ori import gold_labels
from mwpbaselines.search.respelling import respell
from mwpbench import Example, Expr, Slot, WorkedExample, to_infix
from mwpbench.config.cell import Cell
from mwpbench.data.text import RAW, read_question
from mwpbench.expr.equivalence import equivalent
from mwpbench.tasks.plan import plan
from mwpbench.tasks.train import Train

A, B, C = map(Slot, range(3))


def written(numbers, *prefix):
    return to_infix(respell([Expr(prefix)], [numbers])[0], numbers)


def test_equal_equations_get_one_spelling():
    pens = 3.0, 12.0, 7.0
    trees = ("/", "*", B, C, A), ("*", C, "/", B, A), ("/", B, "/", A, C)
    assert {written(pens, *tree) for tree in trees} == {"12 / 3 * 7"}


def test_a_cheaper_formula_that_hits_the_answer_by_accident_is_not_taken():
    assert written((2.0, 2.0, 4.0), "*", B, A) == "2 * 2"


@pytest.mark.parametrize(
    "prefix", [("^", B, 2.0), ("/", A, "-", B, B), ("+", A) * 6 + (B,), (Slot(5),), (3.14,)]
)
def test_what_cannot_be_enumerated_stays(prefix):
    assert respell([Expr(prefix), None], [(2.0, 3.0), ()]) == [Expr(prefix), None]


def test_a_repeated_number_keeps_its_twins():
    (tree,) = respell([Expr(("+", C, Slot(0, (1,))))], [(4.0, 4.0, 9.0)])
    assert [(slot.index, slot.twins) for slot in tree.prefix[1:]] == [(0, (1,)), (2, ())]


def test_random_trees_keep_their_meaning_and_settle_at_once():
    rng = random.Random(0)

    def grow(operators):
        if not operators:
            return (rng.choice([A, B, C, 1.0, 100.0]),)
        left = rng.randrange(operators)
        return rng.choice("+-*/"), *grow(left), *grow(operators - 1 - left)

    trees = [Expr(grow(rng.randrange(5))) for _ in range(300)]
    numbers = [tuple(map(float, rng.sample(range(2, 50), 3))) for _ in trees]
    respelled = respell(trees, numbers)
    changed = [row for row in zip(trees, respelled, numbers, strict=True) if row[0] != row[1]]
    assert len(changed) > 100
    assert all(equivalent(*row) and len(row[1].prefix) <= len(row[0].prefix) for row in changed)
    assert respell(respelled, numbers) == respelled


def test_a_run_trains_on_the_labels_that_enum_finds(make_solver):
    question = read_question("", "3 pens cost 12. What do 7 cost?", RAW)
    worked = WorkedExample(question, 28.0, Expr(("/", "*", B, C, A)))
    enum = make_solver("gts", "enum", {"train.epochs": 0})
    enum.fit([Example(question, 28.0)], [])
    found, taught = enum.search_log([]).finds[0].expression, []
    for setting in False, True:
        settings = Cell.named("toy", "smoke", "gts", "ori").settings({"method.respell": setting})
        (label,), symbols = gold_labels([worked], settings)
        taught.append(symbols.decode([ids[0] for ids in label]))
    assert taught == [worked.equation, found] and found != worked.equation


def test_a_teacher_learns_the_same_spelling_as_its_student():
    runs = plan(None, {"backbone": "tsn-md", "method.respell": [False, True]})
    assert len({Train(run).needs[0].id for run in runs}) == 2
