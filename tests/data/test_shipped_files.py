"""Files in the shapes that public datasets and tools ship them in. The problems are made up."""

import json

import openpyxl
import pytest

import mwpbench
from mwpbench import MwpbenchError, audit_dataset, load_problems, plan_sweep, score_file
from mwpbench.data.catalog import DATASETS, find_dataset

TEXTS = ["Al has 3 figs, and buys 4.", "A bus of 9 loses 2."]


@pytest.fixture
def write(tmp_path):
    def save(content, name="mine.txt"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def texts_and_answers(path, **options):
    return sorted((p.question.text, p.answer) for p in load_problems(path, "all", **options))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ([{"input": t, "target": 7, "answer": "x"} for t in TEXTS], "text=input,answer=target"),
        ([{"input": text, "answer": 7} for text in TEXTS], {"text": "Input"}),
        ("Title\nIn;Out\n" + "".join(f"{text};7\n" for text in TEXTS), "text=in, answer=out"),
        ("".join(f"{text}\t7\n" for text in TEXTS), "text=1,answer=2"),
        ("".join(f'7,"{text}"\n' for text in TEXTS), "answer,text"),
    ],
)
def test_columns_can_be_named_and_the_refusal_says_how(write, content, columns):
    with pytest.raises(MwpbenchError, match=r"--columns text=NAME,answer=NAME.* text=1,answer=2"):
        load_problems(write(content))
    assert texts_and_answers(write(content), columns=columns) == sorted((t, 7) for t in TEXTS)


def test_a_workbook_without_a_header(tmp_path):
    book = openpyxl.Workbook()
    for text in TEXTS:
        book.active.append([text, 7])
    book.save(tmp_path / "book.xlsx")
    assert len(load_problems(tmp_path / "book.xlsx", "all", columns="text,answer")) == 2


def test_every_command_that_reads_a_file_takes_columns(write, cli, plugins, tmp_path):
    data = write([{"in": text, "out": 7, "equation": "3+4"} for text in TEXTS], "data.json")
    mine = write([{"n": n, "out": 7, "said": "It is 6."} for n in (1, 2)], "mine.json")
    named, out = "text=in,answer=out", tmp_path / "out"
    for words in (
        *(("data", command, data) for command in ("fetch", "export", "audit")),
        ("run", f"dataset={data}", "method=spy", "--out", out),
        ("sweep", f"dataset={data}", "method=spy", "seed=1", "--out", out),
    ):
        assert (cli(*words)[0], cli(*words, "--columns", named)[0]) == (2, 0), words
    both = "--dataset", data, "--columns", f"{named},id=n,response=said", "--json"
    assert json.loads(cli("score", mine, *both)[1])["answer_accuracy"] == 0
    assert json.loads(cli("compare", mine, mine, *both)[1])["first"]["value"] == 0
    grid = write(f"dataset: data.json\ndataset.columns: {named}", "grid.yaml")
    plain = write([{"text": text, "answer": 7, "equation": "3+4"} for text in TEXTS])
    assert plan_sweep(grid)[0]["id"] == plan_sweep(None, {"dataset": plain})[0]["id"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("answer=traget", "answer=traget: .* has no such column"),
        ("answer=2", "places count from 1, in a file with no header"),
        ("target=answer", "unknown role 'target'.* role comes first"),
        ("answer=a,answer=b", "one column as the answer"),
    ],
)
def test_a_mistaken_name_never_falls_back_to_another_column(write, columns, message):
    data = write([{"text": TEXTS[0], "answer": 1, "target": 7}])
    mine = write("id,answer\n1,7", "mine.csv")
    with pytest.raises(MwpbenchError, match=message):
        load_problems(data, columns=columns)
    with pytest.raises(MwpbenchError, match=message):
        plan_sweep(None, {"dataset": data, "dataset.columns": columns})
    with pytest.raises(MwpbenchError, match=message):
        score_file(mine, data, columns=columns)


def test_aqua(write):
    row = {"question": "10% of 50 is?", "options": ["A)4", "B)5%", "C)None"], "correct": "B"}
    (problem,) = load_problems(write([row]))
    assert (problem.question.numbers, problem.answer, problem.correct) == ((10, 50), 5, "b")
    scores = score_file(write("id,answer\n1,So 5%.", "mine.csv"), write([row]))
    assert scores["answer_accuracy"] == scores["option_accuracy"] == 1


@pytest.mark.parametrize("none", ["None", None, "N/A"])
def test_a_problem_without_an_answer_is_kept_and_counted(write, none):
    data = write([{"question": t, "answer": a} for t, a in zip(TEXTS, ["7", none], strict=True)])
    assert "No numeric answer, so always wrong by value: '2'." in find_dataset(data).notes[1]
    scores = score_file(write("id,answer\n1,7\n2,7", "mine.csv"), data)
    assert (scores["problems"], scores["without_answer"], scores["answer_accuracy"]) == (2, 1, 0.5)


def test_rows_of_two_layouts_are_refused(write):
    words = {"id": 1, "original_text": "有绳子2米", "segmented_text": "有 绳子 2 米", "ans": "2"}
    characters = {"id": 2, "original_text": "用去(5/6)米", "ans": "(5/6)"}
    for row in characters, characters | {"segmented_text": "用 去 ( 5 / 6 ) 米"}:
        with pytest.raises(
            MwpbenchError,
            match=r"record 2: it is in Ape210K's .* Math23K's",
        ):
            load_problems(write([words, row]))
    with pytest.raises(MwpbenchError, match=r"record 2: .* as in Ape210K's layout"):
        load_problems("math23k", "train", train_file=write([words, row]))


def test_the_real_text_wins_over_a_masked_one(write):
    masked = {"text": "Al has temp_a figs, and buys temp_b .", "answer": 7}
    for real in {"sQuestion": TEXTS[0], "lSolutions": [7]}, {"original_text": TEXTS[0]}:
        assert texts_and_answers(write([masked | real])) == [(TEXTS[0], 7)]
    numberless = [{"text": f"Story {letter}", "answer": 1} for letter in "abcdefghij"]
    for rows in [masked], [masked | {"text": "Al has number0 figs"}], numberless:
        with pytest.raises(MwpbenchError, match=r"hardly any 'text' has a number.* --columns"):
            load_problems(write(rows))


def test_keys_that_differ_only_in_case_do_not_merge(write):
    assert texts_and_answers(write([{"text": "Is 2", "Answer": 1, "answer": 2}])) == [("Is 2", 2)]
    with pytest.raises(MwpbenchError, match="both 'Answer' and 'ANSWER' could be 'answer'"):
        load_problems(write([{"text": "Is 2", "Answer": 1, "ANSWER": 2}]))


@pytest.mark.parametrize("other", ["He did n't eat 3 of 1 000.", "He didn't eat 3 of 1000."])
def test_the_masked_overlap_includes_the_exact_one(write, other):
    rows = [
        (other, "train"),
        ("He didn't eat 3 of 1000.", "test"),
        ("He didn't eat 4 of 5.", "test"),
    ]
    data = write([{"text": text, "answer": 1, "split": split} for text, split in rows])
    assert audit_dataset(data)["parts"]["test"]["overlap"]["train"] == {"exact": 1, "masked": 2}


@pytest.mark.parametrize(
    ("rows", "percent"),
    [
        ([{"question": "Is 3 of 20 a lot?", "answer": "#### 15"}], 1),
        ([{"text": "What percentage is 3 of 20?", "answer": 15}], 1),
        ([{"text": "What percentage is 3 of 20?", "answer": 0.15}], 0.01),
        ([{"Body": "", "Question": "What percentage is 3 of 2?", "Answer": "150%"}], 0.01),
        ([{"text": "Is 3 of 20 a lot?", "answer": 15}], 0.01),
    ],
)
def test_a_datasets_own_answers_show_how_it_writes_percentages(write, rows, percent):
    dataset = find_dataset(write(rows))
    assert dataset.percent == percent
    assert f"20% is read as {20 * percent:g}." in dataset.notes[0]


REAL = [pytest.param(name, marks=pytest.mark.real_data) for name in ("math23k", "svamp", "mathqa")]


@pytest.mark.parametrize("name", ["toy", *REAL])
def test_an_export_can_be_given_back_as_a_training_file(name, request, write, cli):
    if name != "toy":
        request.getfixturevalue("mirror")
    exported = write(cli("data", "export", name)[1])
    pairs = zip(load_problems(name), load_problems(name, "train", train_file=exported), strict=True)
    for problem, again in pairs:
        assert (again.question, again.answer) == (problem.question, problem.answer)
        values = [p.equation and p.equation.evaluate(p.question.numbers) for p in (again, problem)]
        assert values[0] == pytest.approx(values[1])


def test_a_training_file_gives_only_its_training_rows(write, cli):
    whole = write(cli("data", "export", "toy", "--split", "all")[1])
    assert len(load_problems("toy", "train", train_file=whole)) == 800
    with pytest.raises(MwpbenchError, match="not in the language of math23k"):
        load_problems("math23k", "train", train_file=whole)


def test_svamp_official_has_its_own_ids_and_svamps_training_part(mirror, write):
    problems = load_problems("svamp-official")
    assert [p.question.id for p in problems] == [f"chal-{n}" for n in range(1, 1001)]
    assert load_problems("svamp-official", "train") == load_problems("svamp", "train")
    assert DATASETS["svamp-official"].kind == "svamp"
    rows = [
        {"id": p.question.id, "question": p.question.text, "answer": p.answer} for p in problems
    ]
    assert score_file(write(rows), "svamp-official")["answer_accuracy"] == 1
    with pytest.raises(MwpbenchError, match="those of --dataset svamp-official"):
        score_file(write(rows), "svamp")
    renamed = [row | {"id": row["id"].replace("chal", "test")} for row in rows]
    with pytest.raises(MwpbenchError, match="its ids are not this dataset's"):
        score_file(write(renamed), "svamp")
    assert mwpbench.audit_dataset("svamp-official")["parts"]["test"]["flaws"] == {
        "no_numeric_answer": [],
        "no_usable_equation": [],
        "equation_misses_answer": ["chal-680"],
    }
