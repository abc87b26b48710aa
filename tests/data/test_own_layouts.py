"""The field's layouts are recognised by themselves. The problems here are made up."""

import json
from pathlib import Path

import pytest

from mwpbench import export_dataset, load_problems
from mwpbench.data.catalog import DATASETS, find_dataset
from mwpbench.expr.printing import to_infix

LEFT = "N0 - N1"
ASDIV = """<?xml version="1.0" encoding="UTF-8" ?>
<Machine-Reading-Corpus-File><ProblemSet><Problem ID="n-1" Grade="1">
<Body>Twenty-one figs lie there. Two roll off.</Body><Question>How many stay?</Question>
<Solution-Type>Subtraction</Solution-Type><Answer>19 (figs)</Answer><Formula>21-2=19</Formula>
</Problem></ProblemSet></Machine-Reading-Corpus-File>"""
CASES = [
    (
        "Math23K",
        {
            "id": "7",
            "original_text": "绳子长2米，剪去(1/4)米",
            "segmented_text": "绳子 长 2 米 ， 剪去 (1/4) 米",
            "equation": "x=2-(1/4)",
            "ans": "1((3)/(4))",
        },
        ("7", (2, 0.25), 1.75, LEFT),
    ),
    (
        "Ape210K",
        {
            "id": "8",
            "original_text": "绳子长2米，每段(1/4)米",
            "segmented_text": "绳 子 长 2 米 ， 每 段 ( 1 / 4 ) 米",
            "equation": "x=2:(1/4)",
            "ans": "(4+4)",
        },
        ("8", (2, 0.25), 8, "N0 / N1"),
    ),
    (
        "MAWPS",
        {
            "iIndex": 5,
            "sQuestion": " Of 90.0 figs, 10% rot.",
            "lEquations": ["X=(90.0*10/100)"],
            "lSolutions": ["9"],
        },
        ("5", (90, 10), 9, "N0 * N1 / 100"),
    ),
    (
        "SVAMP",
        {
            "ID": "c-1",
            "Body": "Bo has 9 figs and eats 4",
            "Question": "How many stay?",
            "Equation": "( 9.0 - 4.0 )",
            "Answer": 5.0,
        },
        ("c-1", (9, 4), 5, LEFT),
    ),
    (
        "SVAMP",
        "Question,Numbers,Equation,Answer,Body\nnumber0 less number1 ?,9 4,- number0 number1,5,x",
        ("1", (9, 4), 5, LEFT),
    ),
    ("ASDiv", ASDIV, ("n-1", (21, 2), 19, LEFT)),
    (
        "ASDiv",
        {
            "@ID": "n-2",
            "Body": "Nine figs, less 4.",
            "Question": "Who is left?",
            "Solution-Type": {"@Subgoal-1": "Sum", "#text": "Comparison"},
            "Answer": "Ann",
            "Formula": "9-4=5",
        },
        ("n-2", (9, 4), None, LEFT),
    ),
    (
        "MathQA",
        {
            "Problem": "9 less 4 is ?",
            "options": "a ) 4 , b ) 5",
            "correct": "b",
            "linear_formula": "subtract(n0,n1)|",
        },
        ("1", (9, 4), 5, LEFT),
    ),
    (
        "GSM8K",
        {
            "question": "Bo has 900 figs, eats four and sells the rest at $2.",
            "answer": "900-4=<<900-4=896>>896 stay.\nThey bring <<896*2=1792>>1792.\n#### 1,792",
        },
        ("1", (900, 4, 2), 1792, "(N0 - N1) * N2"),
    ),
    (
        "MWPToolkit",
        {
            "id": 3,
            "original_text": "9 less 4 ?",
            "segmented_text": "9 less 4 ?",
            "equation": "x=9-4",
            "ans": [5.0],
        },
        ("3", (9, 4), 5, LEFT),
    ),
]


@pytest.mark.parametrize(("layout", "content", "expected"), CASES, ids=[case[0] for case in CASES])
def test_layouts(tmp_path, cli, layout, content, expected):
    path = tmp_path / "theirs"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    (p,) = load_problems(path)
    assert (p.question.id, p.question.numbers, p.answer, to_infix(p.equation)) == expected
    assert f"{layout}'s layout" in find_dataset(path).notes[0]
    (tmp_path / "exported").write_text(cli("data", "export", path)[1], encoding="utf-8")
    (back,) = load_problems(tmp_path / "exported")
    assert (back.question.numbers, back.answer, back.equation) == (*expected[1:3], p.equation)


def test_an_id_that_a_published_set_repeats(tmp_path):
    (tmp_path / "theirs").write_text(json.dumps([CASES[0][1]] * 3))
    assert [p.question.id for p in load_problems(tmp_path / "theirs")] == ["7", "7#2", "7#3"]


REAL = [
    pytest.param(name, marks=pytest.mark.real_data)
    for name in ("math23k", "mawps", "svamp", "mathqa")
]


@pytest.mark.parametrize("name", ["toy", *REAL])
def test_an_export_reads_back(name, request, tmp_path, cli):
    if name != "toy":
        request.getfixturevalue("mirror")
    (tmp_path / "back.jsonl").write_text(cli("data", "export", name)[1], encoding="utf-8")
    back = {p.question.id: p for p in load_problems(tmp_path / "back.jsonl", "all")}
    for problem in load_problems(name):
        question, again = problem.question, back.pop(problem.question.id)
        assert (again.question.numbers, again.question.options) == (
            question.numbers,
            question.options,
        )
        assert (again.answer, again.correct) == (problem.answer, problem.correct)
        values = [p.equation and p.equation.evaluate(question.numbers) for p in (again, problem)]
        assert values[0] == pytest.approx(values[1])
    assert not back


def test_an_exported_frame_keeps_its_split_in_any_format(tmp_path):
    table = export_dataset("toy", "all")
    table.to_csv(tmp_path / "toy.csv")
    table.to_parquet(tmp_path / "toy.parquet")
    table.to_excel(tmp_path / "toy.xlsx")
    expected = [problem.question for problem in load_problems("toy")]
    for path in tmp_path.iterdir():
        assert [problem.question for problem in load_problems(path)] == expected


def test_the_published_files_read_as_a_users(mirror):
    if not Path(mirror).is_dir():
        pytest.skip("needs a mirror that is a folder")
    for name in "mawps", "svamp", "mathqa":
        part = [*DATASETS[name].parts.values()][-1]
        problems = load_problems(Path(mirror, part.sources[0].mirror_path), "all")
        assert len(problems) == part.size
        assert sum(problem.equation is not None for problem in problems) > 0.94 * part.size
