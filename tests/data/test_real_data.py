"""The published datasets. These run only with a mirror."""

import json
from pathlib import Path

import pytest

from mwpbench import load_problems, run_one
from mwpbench.config.discovery import config_files
from mwpbench.data import pins
from mwpbench.data.catalog import DATASETS
from mwpbench.expr.answers import same_answer
from mwpbench.expr.options import choose_option

pytestmark = pytest.mark.usefixtures("mirror")


def every_test_problem(name):
    return [p for fold in range(DATASETS[name].folds) for p in load_problems(name, "test", fold)]


def misses(problem):
    value = problem.equation.evaluate(problem.question.numbers)
    return not same_answer(value, problem.answer)


@pytest.mark.parametrize(
    ("name", "train", "tests"),
    [
        ("math23k", 21_162, [1000]),
        ("math23k-cv", 18_530, [4632] * 4 + [4634]),
        ("mawps", 1899, [474] * 4 + [477]),
        ("mawps-1921", 1537, [384] * 4 + [385]),
        ("asdiv-a", 979, [238, 238, 238, 237, 266]),
        ("svamp", 3138, [1000]),
        ("gsm8k", 7473, [1319]),
    ],
)
def test_published_counts_with_no_problem_on_both_sides(name, train, tests):
    folds = [load_problems(name, "test", fold) for fold in range(len(tests))]
    assert list(map(len, folds)) == tests
    assert len({p.question.id for fold in folds for p in fold}) == sum(tests)
    trained_on = {problem.question.id for problem in load_problems(name, "train", 0)}
    assert len(trained_on) == train
    assert not trained_on & {problem.question.id for problem in folds[0]}


@pytest.mark.parametrize("name", ["math23k", "mathqa"])
def test_published_validation_sets(name):
    valid = {problem.question.id for problem in load_problems(name, "valid")}
    assert len(valid) == {"math23k": 1000, "mathqa": 4475}[name]
    assert not valid & {problem.question.id for problem in load_problems(name, "test")}


@pytest.mark.parametrize("name", DATASETS)
def test_exported_gold_scores_full_marks(name, cli, tmp_path):
    exports = (cli("data", "export", name, "--fold", k)[1] for k in range(DATASETS[name].folds))
    rows = [json.loads(line) for export in exports for line in export.splitlines()]
    gold = [{"id": r["id"], "answer": r["answer"], "option": r.get("correct")} for r in rows]
    (tmp_path / "gold.json").write_text(json.dumps(gold))
    scores = json.loads(cli("score", tmp_path / "gold.json", "--dataset", name, "--json")[1])
    assert (scores[DATASETS[name].metric], scores["missing"]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "unusable", "wrong"),
    [
        ("math23k-cv", 1, 5),
        ("mawps", 20, 49),
        ("mawps-1921", 0, 15),
        ("asdiv-a", 0, 1),
        ("svamp", 0, 0),
    ],
)
def test_the_known_flawed_equations_are_the_only_ones(name, unusable, wrong):
    problems = every_test_problem(name)
    assert sum(problem.equation is None for problem in problems) == unusable
    assert sum(misses(problem) for problem in problems if problem.equation) == wrong


@pytest.mark.parametrize(("name", "groups"), [("mawps", 1905), ("svamp", 369), ("mathqa", 2375)])
def test_groups_of_related_problems(name, groups):
    assert len({problem.group for problem in every_test_problem(name)}) == groups


def test_mathqa_formulas_and_options():
    problems = load_problems("mathqa")
    assert len(problems) == 2985
    assert {len(problem.question.options) for problem in problems} == {5}
    chosen = [
        choose_option(p.equation.evaluate(p.question.numbers), p.question.options, "") == p.correct
        for p in problems
        if p.equation
    ]
    assert (len(chosen), sum(chosen)) == (2834, 2144)


def test_mathqa_trains_on_a_rebuilt_file_and_says_so(mirror, tmp_path):
    rebuilt = Path(mirror) / "derived" / "mathqa_train_rebuilt.json"
    if not rebuilt.exists():
        pytest.skip("the mirror has no rebuilt MathQA training file")
    settings = {"dataset": "mathqa", "dataset.train_file": rebuilt, "train.epochs": 1}
    result = run_one({**settings, "preset": "smoke"}, out=tmp_path)
    assert result["problems"] == {"train": 29_837, "validation": 0, "scored": 2985}
    assert result["provenance"]["substitutes"]["training file"].startswith(rebuilt.name)
    assert result["metrics"]["option_accuracy"] > 0.15


@pytest.mark.parametrize("backbone", config_files("backbone"))
def test_a_backbone_runs_on_chinese_with_hownet(backbone, mirror, tmp_path):
    records = (
        (Path(mirror) / pins.MATH23K.mirror_path).read_text(encoding="utf-8").split("}\n", 300)
    )
    (tmp_path / "few.json").write_text("}\n".join([*records[:-1], ""]), encoding="utf-8")
    settings = {"dataset": "math23k", "dataset.train_file": tmp_path / "few.json"}
    settings |= {"preset": "smoke", "backbone": backbone, "method": "leap-ek", "validate": True}
    made = run_one(settings, out=tmp_path)["provenance"]
    assert made["substitutes"]["knowledge base"].startswith("HowNet")
    assert int(made["knowledge_coverage"].split()[0]) > 50
    (predictions,) = tmp_path.glob("runs/*/predictions.jsonl")
    assert predictions.read_text(encoding="utf-8").count('"expression": "') > 100


@pytest.mark.parametrize("backbone", ["seq2seq", "gts"])
def test_a_backbone_learns_real_problems(backbone, tmp_path):
    settings = {"dataset": "mawps-1921", "backbone": backbone, "validate": True}
    result = run_one({**settings, "model.hidden": 64, "train.epochs": 10}, out=tmp_path)
    assert result["metrics"]["answer_accuracy"] > 0.45


def test_gsm8k_is_what_its_file_gives_as_a_users(mirror):
    own = load_problems(Path(mirror, pins.GSM8K_TEST.mirror_path), "all")
    built_in = load_problems("gsm8k")
    assert {p.question.text: (p.answer, p.equation) for p in own} == {
        p.question.text: (p.answer, p.equation) for p in built_in
    }
    assert sum(p.equation is not None for p in built_in) == 800
