import json
import sys
from importlib import metadata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwpbench import MwpbenchError, Parse, Question, plan_sweep, run_one, write_report
from mwpbench.data import parses
from mwpbench.data.catalog import DATASETS
from mwpbench.data.corpus import Corpus

QUICK = {"preset": "smoke", "backbone": "hms", "train.epochs": 0, "model.word2vec": False}


def needs(language):
    reason = f"needs spaCy and its model for '{language}'"
    return pytest.mark.skipif(not parses.installed_parser(language), reason=reason)


def question(text):
    tokens = tuple(text.split())
    positions = tuple(at for at, token in enumerate(tokens) if token.isdigit())
    return Question("q", text, tokens, (1.0,) * len(positions), positions)


def roots_reached(parse, start, end):
    reached = set()
    for at in range(start, end):
        for _ in range(start, end):
            at = parse.heads[at]
        assert parse.heads[at] == at and start <= at < end
        reached.add(at)
    return reached


@pytest.fixture
def no_spacy(monkeypatch):
    def version(name, real=metadata.version):
        return real("not-installed" if name == "spacy" else name)

    monkeypatch.setattr(metadata, "version", version)
    parses.installed_parser.cache_clear()
    yield
    parses.installed_parser.cache_clear()


@pytest.mark.parametrize(
    ("text", "clauses", "heads"),
    [
        ("Bo has 3 , or so . How many ? !", (0, 7), (6,) * 7 + (10,) * 4),
        ("有 3 个 ， 吃 了 1 个 ． 还有 多少", (0, 4, 9), (3,) * 4 + (8,) * 5 + (10,) * 2),
        ("It is 3.5 m", (0,), (3,) * 4),
        ("", (), ()),
    ],
)
def test_clauses_and_the_flat_tree(text, clauses, heads):
    assert Parse.flat(text.split()) == Parse(clauses, heads, ())


@pytest.mark.parametrize(
    ("language", "text", "noun", "verb"),
    [
        pytest.param("en", "Ann bought 3 apples . She ate 1 .", 3, 1, marks=needs("en")),
        pytest.param("zh", "妈妈 买 了 3 个 苹果 ， 吃 了 1 个 ．", 5, 1, marks=needs("zh")),
    ],
)
def test_spacy_links_a_number_to_its_noun_and_that_to_its_verb(language, text, noun, verb):
    asked = question(text)
    (parse,) = parses.parse_questions([asked], language)
    number = asked.positions[0]
    assert [parse.tags[at] for at in (number, noun, verb)] == ["NUM", "NOUN", "VERB"]
    assert [parse.heads[at] for at in (number, noun, verb)] == [noun, verb, verb]


@pytest.mark.parametrize("language", [pytest.param(x, marks=needs(x)) for x in ("en", "zh")])
@settings(max_examples=30)
@given(st.lists(st.sampled_from(["Bo", "has", "7", "figs", ".", "?", "，", "有", "个", "(", "%"])))
def test_each_clause_is_one_tree(language, tokens):
    (parse,) = parses.parse_questions([question(" ".join(tokens))], language)
    assert len(parse.heads) == len(parse.tags) == len(tokens)
    for span in pairwise((*parse.clauses, len(tokens))):
        assert len(roots_reached(parse, *span)) == 1


@needs("en")
def test_parses_are_cached_and_a_damaged_cache_is_made_again(monkeypatch):
    corpus = Corpus(DATASETS["toy"], parsed=True)
    problems, file = corpus.load("test"), parses.parse_file(corpus.prepare("test"), "en")
    assert all(problem.question.parse.tags for problem in problems)
    with monkeypatch.context() as patch:
        patch.delattr(parses, "parse_questions")
        assert corpus.load("test") == problems
    for damage in lambda text: text[:5000], lambda text: text.replace("NOUN", "VERB"):
        file.write_text(damage(file.read_text()))
        assert corpus.load("test") == problems


@needs("en")
def test_a_run_says_whether_it_had_a_parser_and_its_id_follows(tmp_path):
    parsed, plain = (run_one(QUICK | {"parser": p}, out=tmp_path) for p in ("auto", "none"))
    assert parsed["provenance"]["parser"].startswith("spaCy en_core_web_sm-3.8")
    assert not parsed["provenance"]["substitutes"]
    assert plain["run"]["id"] != parsed["run"]["id"]
    assert plan_sweep(None, QUICK | {"parser": "spacy"})[0]["id"] == parsed["run"]["id"]
    said = "from word order, in HMS + ORI (model.word2vec=false parser=none train.epochs=0)."
    assert said in write_report(tmp_path).text


def test_without_spacy_the_fallback_runs_and_the_result_says_so(no_spacy, tmp_path):
    result = run_one(QUICK, out=tmp_path)
    assert result["run"]["id"] == plan_sweep(None, QUICK | {"parser": "none"})[0]["id"]
    report = write_report(tmp_path)
    assert "parser" not in report.leaderboard["variant"][0]
    for text in (
        report.text,
        (report.folder / "toy.md").read_text(),
        *report.leaderboard.substitutes,
    ):
        assert "parser: none" in text


def test_without_spacy_the_paper_preset_says_how_to_install_it(no_spacy, cli, tmp_path):
    words = "sweep", "preset=paper", "dataset=math23k", "backbone=gts,hms", "--out", tmp_path
    assert len(json.loads(cli(*words, "--dry-run", "--json")[1])) == 2
    status, _, err = cli(*words)
    assert status == 2 and "python -m spacy download zh_core_web_sm" in err and "parser=none" in err
    assert not list(tmp_path.iterdir())


def test_a_broken_spacy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    monkeypatch.setattr(parses, "_pipeline", parses._pipeline.__wrapped__)
    with pytest.raises(MwpbenchError, match="spaCy cannot load en_core_web_sm"):
        parses.parse_questions([question("Bo")], "en")
