"""A user's replacement for a training file, as people really save it."""

import json

import pytest

from mwpbench import MwpbenchError, load_problems
from mwpbench.data.corpus import Corpus
from mwpbench.expr.printing import to_infix

TABLE = """\
Question,Numbers,Equation,Answer
"Zoë has number0 figs , and eats number1 . How many are left ?",9 2.5,- number0 number1,6.5
number0 pens cost how many cents at number1 dollars ?,3 4,* * number0 number1 100.0,1200
"""
SEMICOLONS = """\
Question;Numbers;Equation;Answer
Zoë has number0 figs , and eats number1 . How many are left ?;9 2.5;- number0 number1;6,5
number0 pens cost how many cents at number1 dollars ?;3 4;* * number0 number1 100.0;1.200
"""
CHINESE = [
    {
        "id": "1",
        "segmented_text": "3 筐 ， 每筐 3 个 ， 吃 (1/3)",
        "equation": "x=3*3*(1-(1/3))",
        "ans": "6",
    },
    {"id": 2, "segmented_text": "速度 是 60", "equation": "x=60千米/小时", "ans": 60},
]
CHOICE = {
    "Problem": "what is 20 % of 50 ?",
    "options": "a ) 5 % , b ) 10 , c ) none",
    "correct": "b",
    "linear_formula": "multiply(n0,n1)|divide(#0,const_100)",
}


@pytest.fixture
def read(tmp_path):
    def load(dataset, content, encoding=None):
        path = tmp_path / "my train.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_problems(dataset, "train", train_file=path, encoding=encoding)

    return load


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.replace("\n", "\r\n"),
        "My problems\n\n" + TABLE.replace("\n", "\n,,,\n"),
        TABLE.replace("Question,Numbers", " question , NUMBERS"),
        TABLE.replace("ë", "e\u0308").replace("1200", "1 200"),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
    ],
    ids=range(9),
)
def test_tables(read, content):
    problems = read("svamp", content)
    assert problems[0].question.text == "Zoë has 9 figs , and eats 2.5 . How many are left ?"
    assert [problem.answer for problem in problems] == [6.5, 1200]
    assert to_infix(problems[1].equation) == "N0 * N1 * 100"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CHINESE),
        "\n".join(map(json.dumps, CHINESE)),
        "".join(json.dumps(row, indent=4, ensure_ascii=False) for row in CHINESE),
    ],
    ids=["array", "lines", "concatenated"],
)
def test_json(read, content):
    first, second = read("math23k", content)
    assert first.question.tokens[1] == "筐"
    assert to_infix(first.equation) == "N0 * N0 * (1 - N2)"
    assert first.equation.prefix[2].twins == (1,)
    assert (second.question.id, to_infix(second.equation), second.answer) == ("2", "N0", 60)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_an_encoding_that_is_named(read, encoding):
    assert read("svamp", TABLE.encode(encoding), encoding) == read("svamp", TABLE)


def test_a_trailing_minus(read):
    assert read("svamp", TABLE.replace("6.5", "6.5-"))[0].answer == -6.5


def test_a_flawed_formula_or_answer_keeps_its_problem(read):
    flaws = [
        {},
        {"linear_formula": "gcd(n0,n1)"},
        {"linear_formula": "add(n0,n5)"},
        {"correct": "c"},
    ]
    problems = read("mathqa", json.dumps([CHOICE | flaw for flaw in flaws]))
    assert [problem.answer for problem in problems] == [10, 10, 10, None]
    assert "'gcd' cannot be written" in problems[1].flaw
    assert "only 2 numbers" in problems[2].flaw


@pytest.mark.parametrize(
    ("dataset", "content", "message"),
    [
        ("mathqa", "", "holds no rows"),
        ("mathqa", json.dumps([CHOICE, CHOICE], indent=1)[:-9], "line 12: not JSON"),
        ("mathqa", "[" * 100_000, "nested too deeply"),
        ("mathqa", json.dumps([CHOICE, 7]), "record 2: 7 is not a JSON object"),
        ("mathqa", json.dumps([CHOICE, CHOICE | {"correct": "e"}]), "record 2: 'correct' is 'e'"),
        ("mathqa", json.dumps([CHOICE | {"Problem": None}]), "record 1: 'Problem' is missing"),
        ("mathqa", json.dumps([CHOICE | {"Problem": "\ud83d"}]), "record 1: .* half of a Unicode"),
        ("mathqa", json.dumps([CHOICE | {"options": "5, 10"}]), "record 1: 'options' should"),
        ("mathqa", json.dumps([CHOICE | {"Problem": "so " * 2001}]), "record 1: .* past the limit"),
        ("svamp", b"PK\x03\x04\0\0\x81", "not an .xlsx workbook"),
        ("svamp", b"\x89PNG\0\0\x81", "line 1: not utf-8 text"),
        ("svamp", "story,result\nhello,1\n", "columns Question, Numbers, Answer"),
        ("svamp", TABLE.replace("6.5", "some"), "line 2: 'Answer' should hold a number"),
        ("svamp", TABLE.replace("6.5", "#DIV/0!"), "line 2: 'Answer' should hold a number"),
        ("svamp", TABLE.replace("6.5", "(6.5)"), "line 2: .* could be 6.5 or -6.5"),
        ("svamp", TABLE + "Total,,,1206.5", "line 4: 'Numbers' is missing"),
        ("svamp", TABLE.replace("3 4", "3"), "line 3: 'Numbers' lists 1"),
        ("svamp", TABLE.replace("6.5", "6,5"), "line 2: it has 5 cells"),
        ("svamp", TABLE.replace('?",', "?,"), "line 2: not CSV"),
        ("svamp", SEMICOLONS.replace("6,5", "6,500"), "line 2: .* could be 6500 or 6.500"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_name_the_file_the_record_and_the_cause(read, dataset, content, message):
    with pytest.raises(MwpbenchError, match=f"my train.txt.*{message}"):
        read(dataset, content)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(MwpbenchError, match="limit of 512 MiB"):
        Corpus.open("mathqa", tmp_path / "huge.json")


def test_a_file_edited_after_planning_is_not_passed_off_as_the_old_one(tmp_path):
    path = tmp_path / "train.csv"
    path.write_text(TABLE.replace("1200", "1201"))
    corpus = Corpus.open("svamp", path)
    path.write_text(TABLE)
    with pytest.raises(MwpbenchError, match="changed after the runs were planned"):
        corpus.load("train")
