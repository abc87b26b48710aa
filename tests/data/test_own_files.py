"""A user's dataset, in every format and as people really save it."""

import datetime
import json
import pickle
import zipfile

import datasets
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, export_dataset, load_problems, plan_sweep
from mwpbench.data.catalog import find_dataset
from mwpbench.expr.printing import to_infix
from mwpbench.tabular import rows as tabular_rows
from mwpbench.tabular import user_file as decoding
from mwpbench.tabular.options import ReadOptions
from mwpbench.tasks.plan import plan

ROWS = [
    {"id": 1, "text": "Zoë had 9 figs, and ate 2.5.", "answer": 6.5, "equation": "9-2.5"},
    {"id": 2, "text": 'A "pen" is $400; how much are 3?', "answer": 1200, "equation": "x=400*3"},
    {"id": 3, "text": "Take 25% of 1.", "answer": 0.25, "equation": "25% * 1 = 0.25"},
]
FRAME = pd.DataFrame(ROWS)
CSV = FRAME.to_csv(index=False)


def read(path):
    return {
        p.question.id: (p.question.text, p.question.numbers, p.answer, to_infix(p.equation))
        for p in load_problems(path, "all")
    }


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


def saved(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


TABLE = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
WAYS = {
    "json": saved(json.dumps(ROWS)),
    "lines": saved("\n\n".join(map(json.dumps, ROWS))),
    "concatenated": saved("".join(json.dumps(row, indent=2) for row in ROWS), "utf-8-sig"),
    "wrapped": saved(json.dumps({"version": 2, "data": ROWS})),
    "fenced": saved(f"```json\n{json.dumps(ROWS)}\n```\n"),
    "pandas columns": FRAME.to_json,
    "pandas index": FRAME.to_csv,
    "lists": saved(json.dumps(FRAME.to_dict("list"))),
    "tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "joined by tabs": saved("\n".join("\t".join(map(str, row)) for row in TABLE)),
    "crlf": saved(CSV.replace("\n", "\r\n")),
    "semicolons": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False),
    "title": saved("Week 3\n\n" + CSV.replace("id,text", " ID , Text").replace("\n", "\n,,,\n")),
    "coloured": saved(CSV.replace("Take", "\x1b[32mTake\x1b[0m")),
    "float ids": FRAME.astype({"id": float}).to_csv,
    "parquet": FRAME.to_parquet,
    "xlsx": lambda path: workbook(path, notes=[["read me"]], data=[["Week 3"], [], *TABLE, []]),
    "datasets": lambda path: datasets.Dataset.from_list(ROWS).save_to_disk(path),
    "one split": lambda path: datasets.DatasetDict(
        train=datasets.Dataset.from_list(ROWS)
    ).save_to_disk(path),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_problems_and_run_id(tmp_path, way):
    WAYS[way](tmp_path / "saved")
    (tmp_path / "clean.csv").write_text(CSV)
    assert read(tmp_path / "saved") == {
        "1": (ROWS[0]["text"], (9, 2.5), 6.5, "N0 - N1"),
        "2": (ROWS[1]["text"], (400, 3), 1200, "N0 * N1"),
        "3": (ROWS[2]["text"], (0.25, 1), 0.25, "N0 * N1"),
    }
    runs = plan_sweep(None, {"dataset": [tmp_path / "saved", tmp_path / "clean.csv"]})
    assert len(runs) == 1


@pytest.fixture
def mine(tmp_path):
    def write(content, name="mine.csv"):
        if isinstance(content, list):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def test_a_changed_answer_changes_the_run_id(mine):
    ids = [plan_sweep(None, {"dataset": mine(CSV.replace("6.5", a))})[0]["id"] for a in "67"]
    assert ids[0] != ids[1]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_chinese_is_cut_into_words_unless_it_is_already(mine, encoding):
    text = "text,answer,split\n仓库有大米２４０吨，运走25%，还剩多少吨？,180,test\n"
    text += "一根绳 长 1(1/2) 米 ， 用去了 (1/3) 。,1,test\n"
    path = mine(text.encode(encoding))
    raw, cut = (problem.question for problem in load_problems(path, encoding=encoding))
    assert find_dataset(path, ReadOptions.parse(encoding=encoding)).language == "zh"
    assert " ".join(raw.tokens) == "仓库 有 大米 240 吨 ， 运走 25% ， 还 剩 多少 吨 ？"
    assert [raw.tokens[at] for at in raw.positions] == ["240", "25%"]
    assert (cut.tokens[0], cut.numbers) == ("一根绳", (1.5, 1 / 3))


def test_a_seeded_split_keeps_templates_and_groups_together_in_any_order(mine):
    rows = [
        {"id": f"{a}{b}{n}", "text": f"{a} {b} has {n}.", "answer": n, "group": f"{a}{ord(b) % 2}"}
        for a in "abcdefghij"
        for b in "klmn"
        for n in range(3)
    ]
    table = export_dataset(mine(rows), "all")
    assert table["split"].value_counts().to_dict() == {"train": 96, "test": 24}
    assert table.groupby("group")["split"].nunique().max() == 1
    held = {p.question.id for p in load_problems(mine(rows[::-1]))}
    assert held == set(table[table["split"] == "test"]["id"])
    exported = export_dataset(mine([row | {"group": None} for row in rows]), "all")
    assert exported.groupby(exported["id"].str[:2])["split"].nunique().max() == 1


def sizes(path):
    return {name: part.size for name, part in find_dataset(path).parts.items()}


def test_splits_by_column_key_sheet_file_or_folder(mine, tmp_path):
    names, expected = ("Training", "dev", "test"), {"train": 1, "valid": 1, "test": 1}
    parts = {name: [row] for name, row in zip(names, ROWS, strict=True)}
    assert sizes(mine([rows[0] | {"split": name} for name, rows in parts.items()])) == expected
    assert sizes(mine(json.dumps(parts))) == expected
    workbook(tmp_path / "book", **{n: [TABLE[0], TABLE[at]] for at, n in enumerate(names, 1)})
    assert sizes(tmp_path / "book") == expected
    tables = {name: datasets.Dataset.from_list(rows) for name, rows in parts.items()}
    datasets.DatasetDict(tables).save_to_disk(tmp_path / "saved")
    assert sizes(tmp_path / "saved") == expected
    for name, rows in zip(("trainset", "validset", "testset"), parts.values(), strict=True):
        mine(rows, f"{name}.json")
    mine(ROWS, "testset_fold0.json")
    assert sizes(tmp_path) == expected
    mine([], "testset.json")
    assert sizes(tmp_path) == {"train": 1, "test": 1}


@pytest.mark.parametrize(
    ("options", "correct", "answer"),
    [
        (["5", "10", "1,500"], "B", ""),
        ("a ) 5 , b ) 10 , c ) 1,500", "10", ""),
        ("['5', '10', '1,500']", "", "10"),
        ("5 | 10 | 1,500", "", "(b)"),
        (["A) 5", "B) 10", "C) 1,500"], "b", 10),
    ],
)
def test_options(mine, options, correct, answer):
    row = {"text": "Twice 5?", "options": options, "correct": correct, "answer": answer}
    (problem,) = load_problems(mine([row]))
    assert problem.question.options == ("5", "10", "1,500")
    assert (problem.correct, problem.answer) == ("b", 10)


HEAD = "id,text,answer\n"
FAULTS = [
    (HEAD + "1,Has 2,\n", "line 2: 'answer' is missing or empty"),
    (HEAD + "1,Has 2,2\n2,,3\n", "line 3: 'text' is missing or empty"),
    (HEAD + "1,Has 2,3 hours 20 minutes\n", "line 2: 'answer' should hold one number"),
    (HEAD + "1,Has 2,04-Mar\n", "line 2: .* turned a fraction into a date"),
    (HEAD + "1,Has 2,2\n1.0,Had 2,2\n", "line 3: the id '1' is that of line 2 too"),
    (HEAD + "1,Has 2,2\n,Had 2,2\n", "line 3: 'id' is missing"),
    (HEAD + "1,Has 2, and 3,5\n", "line 2: it has 4 cells"),
    (HEAD + '1,"Has 2,5\n', "line 2: not CSV"),
    (HEAD + f"1,{'a ' * 10_001},5\n", "line 2: .* limit of 20,000 characters"),
    (HEAD + f"1,{'1 ' * 201},5\n", "line 2: .* 200 numbers"),
    ("text,answer\nHas 2,2\nTotal,2\n", "line 3: 'Total' is a table's summary"),
    (HEAD, "it holds no rows"),
    ("text;answer\nHas 2;1,200\n", "line 2: .* could be 1200 or 1.200"),
    ("text,answer,Answer\nHas 2,1,2\n", "line 1: two columns are named 'answer'"),
    ("text,answer,split\nHas 2,1,test\nHad 2,1,\n", "line 3: 'split' should be train"),
    ("text,answer,options\nHas 2,1,1|2\nHad 2,1,\n", "line 3: it has no options"),
    ("text,answer,options\nHas 2,3,1|2\n", "line 2: 'correct' is missing .* no option is 3"),
    ("text,answer,numbers\nHas 2,3,7\n", "line 2: 'numbers' is '7', but the text"),
    ("story,result\nHas 2,3\n", "it needs the columns text, answer, .* has 'story,result'"),
    ('[{"story": "Has 2"}]', "it needs the columns text, answer"),
    ('{"text": "Has 2", "answer": 1}\n{"text": ', "line 2: not JSON"),
    ("[" * 100_000, "line 1: .* nested too deeply"),
    ('<!DOCTYPE a [<!ENTITY b "c">]><a/>'.replace("<!D", "<?xml version='1.0'?><!D"), "entities"),
    (pickle.dumps(ROWS), "a pickle, which is never loaded"),
    (b"PK\x03\x04 cut short", "not an .xlsx workbook"),
    (b"PAR1 cut short", "a damaged Parquet file"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_faults_name_the_file_the_row_and_the_cause(mine, content, message):
    with pytest.raises(MwpbenchError, match=f"mine.csv.*{message}"):
        load_problems(mine(content))


def test_faults_in_a_workbook(tmp_path):
    path = tmp_path / "mine.xlsx"
    workbook(path, one=TABLE, two=TABLE)
    with pytest.raises(MwpbenchError, match="the sheets 'one, two' all have such a table"):
        load_problems(path)
    workbook(path, one=[["text", "answer"], ["Has 3", "(3)"]])
    with pytest.raises(MwpbenchError, match="could be 3 or -3"):
        load_problems(path)
    workbook(path, one=[["text", "answer"], ["Has 3 of 4", datetime.datetime(2026, 3, 4)]])
    with pytest.raises(MwpbenchError, match=r"sheet one, row 2: .* fraction into a date"):
        load_problems(path)


def test_limits_of_size(mine, tmp_path, monkeypatch):
    monkeypatch.setattr(tabular_rows, "MAX_ROWS", 2)
    with pytest.raises(MwpbenchError, match="more than the limit of 2 rows"):
        load_problems(mine(CSV + "4,Has 2,2,2\n"))
    monkeypatch.setattr(decoding, "MAX_FILE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    pd.DataFrame({"text": ["a" * 2**21], "answer": [1]}).to_parquet(tmp_path / "columns")
    for name in "packed", "columns":
        with pytest.raises(MwpbenchError, match="unpacked, it passes the limit of 1 MiB"):
            load_problems(tmp_path / name)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text('12/.,%=-+()[]|;"ab 米', max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
    max_leaves=4,
)
COLUMNS = "id equation options correct split group numbers category labelled_by Formula Type"
NEEDED = ["text answer", "Problem options correct", "Question Numbers Answer", "original_text ans"]
NEEDED += ["Body Question Answer", "sQuestion lSolutions lEquations", "question answer"]


@given(st.data(), st.sampled_from(NEEDED), st.lists(st.sampled_from(COLUMNS.split()), max_size=3))
def test_any_table_is_read_whole_or_refused(tmp_path, data, needed, others):
    row = st.fixed_dictionaries(dict.fromkeys([*needed.split(), *others], VALUES | st.just("3")))
    rows = data.draw(st.lists(row, min_size=1, max_size=3))
    (tmp_path / "any.json").write_text(json.dumps(rows))
    try:
        assert sum(sizes(tmp_path / "any.json").values()) == len(rows)
    except MwpbenchError as error:
        assert "any.json" in str(error)


def test_what_is_odd_is_named_before_training(mine, cli):
    rows = [
        {"id": "twice", "text": "3 bags of 3 figs", "answer": 9, "equation": "3*3"},
        {"id": "absent", "text": "3 dozen figs", "answer": 36, "equation": "3*12"},
        {"id": "wrong", "text": "3 and 4", "answer": 8, "equation": "3+4"},
        {"id": "broken", "text": "3 or 4", "answer": 7, "equation": "3+"},
    ]
    status, out, err = cli("data", "export", mine(rows), "--split", "all")
    assert (status, len(out.splitlines())) == (0, 4)
    for note in "as a constant: 'absent'.", "misses the answer: 'wrong'.", "training: 'broken' (":
        assert note in err
    twice = next(p for p in load_problems(mine(rows), "all") if p.question.id == "twice")
    assert twice.equation.prefix[1].twins == (1,)


def test_what_cannot_be_trained_is_refused_with_the_reason(mine):
    answers = mine(FRAME.drop(columns="equation").to_csv())
    assert plan_sweep(None, {"dataset": answers, "method": ["lbf", "enum"]})
    with pytest.raises(MwpbenchError, match=r"LeAp learns from equations.* only answers"):
        plan_sweep(None, {"dataset": answers, "method": ["lbf", "leap"]})
    with pytest.raises(MwpbenchError, match="nothing to train on: no 'split' is train"):
        plan_sweep(None, {"dataset": mine([row | {"split": "test"} for row in ROWS])})


def test_the_small_preset_follows_the_size_of_the_data(mine):
    def batch_size(count):
        rows = [ROWS[0] | {"id": n, "split": "train" if n else "test"} for n in range(count + 1)]
        return plan(None, {"dataset": mine(rows)})[0].settings["train.batch_size"]

    assert [*map(batch_size, (999, 1000, 5000))] == [16, 32, 64]


def test_a_grid_file_finds_data_beside_it(mine):
    mine(CSV, "a, b.csv")
    assert plan_sweep(mine("dataset: a, b.csv", "grid.yaml"))[0]["dataset"] == "a, b.csv"


def test_a_hub_id_is_downloaded_once(monkeypatch, tmp_path):
    asked = []

    def load_dataset(name, config, revision):
        asked.append((name, config, revision))
        if config is None:
            raise ValueError("Config name is missing.")
        table = datasets.Dataset.from_list(ROWS)
        return datasets.DatasetDict(train=table.select([0, 1]), test=table.select([2]))

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.chdir(tmp_path)
    for name in "ann/sums:easy@v1", "hf:ann/sums:easy@v1":
        assert [problem.answer for problem in load_problems(name)] == [0.25]
    assert asked == [("ann/sums", "easy", "v1")]
    with pytest.raises(MwpbenchError, match=r"ann/sums is no file here, .* Config name is missing"):
        load_problems("ann/sums")
    (tmp_path / "data").mkdir()
    for mistyped in "data/mine", "dta/mine.csv", "mine.csv":
        with pytest.raises(MwpbenchError, match="no such file or folder"):
            load_problems(mistyped)
    assert len(asked) == 2
