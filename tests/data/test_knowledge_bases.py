import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, plan_sweep, run_one
from mwpbench.data.catalog import DATASETS
from mwpbench.data.knowledge_bases import KnowledgeSource

PAIRS = (("apples", "fruits"), ("café", "shop"), ("pears", "plums"))
EDGES = [
    ("Apples", "fruits"),
    ("shop", "café"),
    ("pears", "plums"),
    ("fruits", "apples"),
    ("a", "a"),
]


def lines(template, head=""):
    return head + "".join(template.format(*edge) + "\n" for edge in EDGES)


def pairs_of(base):
    return tuple(sorted({tuple(sorted(edge)) for edge in base.edges}))


def load(path, encoding=None):
    return KnowledgeSource.open(str(path), "toy", "en", encoding).load()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        lines("{},{}"),
        lines("{}\t{}\t", "# a comment\n\n"),
        lines("{}  {}"),
        lines('"{}"; "{}"', "sep=;\n;\n").replace("\n", "\r\n"),
        lines("{};IsA;{}", "My graph\n\n Source ;Relation;TARGET\n"),
        lines("{},{},1.0", "head,tail,weight\n"),
        lines("{}###{} "),
        json.dumps([{"source": a, "target": b} for a, b in EDGES], ensure_ascii=False),
        json.dumps(EDGES),
        lines('{{"word1": "{}", "word2": "{}"}}'),
    ],
)
def test_layouts_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "mine.txt").write_bytes(text.encode(encoding))
    named = encoding if encoding == "cp1252" else None
    assert pairs_of(load(tmp_path / "mine.txt", named)) == PAIRS


def test_an_array_and_chinese_in_its_legacy_encoding(tmp_path):
    np.save(tmp_path / "mine.npy", [[*edge, "IsA"] for edge in EDGES])
    assert pairs_of(load(tmp_path / "mine.npy")) == PAIRS
    (tmp_path / "zh.csv").write_bytes("水果,苹果\n".encode("gb18030"))
    assert pairs_of(load(tmp_path / "zh.csv", "gb18030")) == (("水果", "苹果"),)


WORDS = st.text("abc米,;\t|\"' ", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1), st.sampled_from(",;\t"))
def test_any_table_with_a_header_reads_back(tmp_path_factory, edges, delimiter):
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "edges.csv"
    csv.writer(text, delimiter=delimiter).writerows([("source", "target"), *edges])
    path.write_bytes(text.getvalue().encode())
    assert set(pairs_of(load(path))) == {
        tuple(sorted(edge)) for edge in edges if edge[0] != edge[1]
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no pairs"),
        ("a,b\n\nc,IsA,d\n", "line 3: 'c,IsA,d' is not a pair of words"),
        ("Relation,Target\nIsA,b\n", "line 1: the header has `target`, but needs both"),
        ("a,b\nc;d\n", "line 2: 'c;d' is not a pair"),
        ("source,target\na,b\nc,\n", "line 3: 'target' is missing"),
        ('[{"source": "a"}]', "record 1: 'target' is missing"),
        ('[["a", "b"], ["c", "IsA", "d"]]', "record 2"),
        (np.array([["a", None]], dtype=object), "never loaded"),
        (np.eye(2), "rows of strings"),
    ],
)
def test_a_bad_file_is_refused_before_anything_starts(cli, tmp_path, content, message):
    path = tmp_path / "bad.npy"
    path.write_text(content) if isinstance(content, str) else np.save(path, content)
    status, _, err = cli("sweep", "method=leap-ek", f"method.knowledge={path}", "--out", tmp_path)
    assert status == 2 and str(path) in err and message in err
    assert not (tmp_path / "runs").exists()


def test_names_and_files_in_run_ids(tmp_path):
    def run(knowledge, grid=None):
        (planned,) = plan_sweep(grid, {"method": "leap-ek"} | ({} if grid else {key: knowledge}))
        return planned

    key = "method.knowledge"
    for name, text in {"a.csv": "x,y", "b (2).csv": "x,y", "c.csv": "x,z"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "grid.yaml").write_text(f"{key}: a.csv")
    own = run(tmp_path / "a.csv")
    assert own["id"] == run(tmp_path / "b (2).csv")["id"] != run(tmp_path / "c.csv")["id"]
    assert own == run(None, tmp_path / "grid.yaml")
    assert own["variant"].startswith(f"{key}=a.csv (sha256 ")
    assert run("auto")["id"] == run("Toy")["id"] != run("conceptnet")["id"]
    with pytest.raises(MwpbenchError, match="Did you mean 'conceptnet'"):
        run("concepnet")


def test_a_result_names_its_knowledge_base_and_coverage(tmp_path):
    (tmp_path / "mine.csv").write_text(lines("{},{}"), encoding="utf-8")
    settings = {"preset": "smoke", "method": "leap-ek", "train.epochs": 0}
    made = run_one(settings | {"method.knowledge": tmp_path / "mine.csv"}, out=tmp_path)[
        "provenance"
    ]
    assert made["knowledge_base"] == made["substitutes"]["knowledge base"]
    assert made["knowledge_base"].startswith("mine.csv")
    assert made["knowledge_coverage"].startswith("4 of ")


def test_a_base_that_cannot_be_fetched_says_what_else_to_do(cli):
    status, _, err = cli("data", "fetch", "conceptnet")
    assert status == 2 and "MWPBENCH_MIRROR" in err and "method.knowledge=PATH" in err


@pytest.mark.parametrize(
    ("dataset", "title", "pairs", "substitute"),
    [
        ("mawps", "ConceptNet", 5_442, False),
        ("svamp", "ConceptNet", 5_442, True),
        ("math23k", "HowNet", 37_754, True),
    ],
)
def test_the_pinned_bases(mirror, dataset, title, pairs, substitute):
    source = KnowledgeSource.open("auto", dataset, DATASETS[dataset].language)
    base = source.load()
    assert (base.title.split()[0], len(pairs_of(base))) == (title, pairs)
    assert source.is_substitute(dataset) == substitute
