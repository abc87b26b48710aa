import json
import shutil

import pytest
from hydra import compose, initialize_config_dir
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, plan_sweep
from mwpbench.config.overrides import parse_overrides
from mwpbench.tasks.plan import plan


def one_id(**overrides):
    (run,) = plan_sweep(None, {"fold": 0, **overrides})
    return run["id"]


def test_comma_lists_are_axes_and_folds_default_to_all(cli):
    words = ["dataset=mawps,svamp", "--dry-run", "seed=range(2)", "--json", "train.epochs=1,2"]
    status, out, _ = cli("sweep", "--grid", "demo", *words)
    runs = json.loads(out)
    assert status == 0
    assert len({run["id"] for run in runs}) == len(runs) == (5 + 1) * 4 * 2 * 2
    assert {run["variant"] for run in runs} == {"train.epochs=1", "train.epochs=2"}
    assert [run["seed"] for run in runs] == [0] * 48 + [1] * 48


def test_known_ids_stay_as_they_are():
    """Users' folders are matched by these. docs/architecture.md says when one may change."""
    assert [
        one_id(dataset="math23k", preset="paper"),
        one_id(dataset="mawps", preset="paper", backbone="seq2seq", fold=3, seed=4),
        one_id(dataset="svamp", preset="paper", validate=True),
        one_id(dataset="mathqa", preset="paper", select="validation"),
        one_id(dataset="math23k", preset="paper", backbone="multi-ed", method="leap"),
        one_id(dataset="svamp", preset="paper", backbone="graph2tree", method="leap-ek"),
        one_id(dataset="mawps-1921", backbone="hms", parser="none"),
        one_id(backbone="tsn-md", method="leap"),
    ] == [
        "math23k_paper_gts_ori_f0_s0_b0da264026ca",
        "mawps_paper_seq2seq_ori_f3_s4_c7fad67cb602",
        "svamp_paper_gts_ori_f0_s0_valid_99806f0913f8",
        "mathqa_paper_gts_ori_f0_s0_05579eff537e",
        "math23k_paper_multi-ed_leap_f0_s0_c38339b9a91b",
        "svamp_paper_graph2tree_leap-ek_f0_s0_daa1b3ed360d",
        "mawps-1921_small_hms_ori_f0_s0_5aca28d07c23",
        "toy_small_tsn-md_leap_f0_s0_7d5b6ac90fe5",
    ]


@pytest.mark.parametrize(
    "same",
    [
        {"threads": 2, "device": "cpu"},
        {"backbone": "GTS", "method": "Ori", "dataset": "TOY"},
        {"train.clip_norm": 2},
    ],
)
def test_what_leaves_an_id_alone(same):
    assert one_id(**same) == one_id()


def test_what_changes_an_id():
    changes = [
        {},
        {"seed": 1},
        {"validate": True},
        {"select": "validation"},
        {"decode.beam": 1},
        {"backbone": "seq2seq"},
        {"backbone": "seq2seq", "backbone.teacher_forcing": 1},
        {"dataset": "mawps"},
        {"dataset": "mawps", "fold": 1},
    ]
    assert len({one_id(**change)[-12:] for change in changes}) == len(changes)


def test_a_training_file_counts_by_its_contents(tmp_path, cli):
    odd = tmp_path / "训练 (v=2), final.json"
    odd.write_text("[1]")
    shutil.copy(odd, tmp_path / "copy.json")
    (tmp_path / "other.json").write_text("[2]")
    ids = [
        cli("sweep", "--dry-run", "dataset=mathqa", f"dataset.train_file={file}")[1]
        for file in (odd, tmp_path / "copy.json", tmp_path / "other.json", "null")
    ]
    assert ids[0] == ids[1] and len(set(ids)) == 3 and all(ids)


def test_a_new_neutral_setting_keeps_ids_and_a_new_version_does_not(tmp_path, monkeypatch):
    def id_with(release, config, **overrides):
        (tmp_path / release / "backbone").mkdir(parents=True, exist_ok=True)
        (tmp_path / release / "backbone" / "mine.yaml").write_text(
            f"defaults: [gts, _self_]\n{config}"
        )
        monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path / release))
        return one_id(backbone="mine", **overrides)

    added = "settings: {backbone: {noise: 0.0}}\nneutral: {backbone.noise: 0.0}"
    first = id_with("1", "")
    assert id_with("2", added) == first
    assert id_with("2", added, **{"backbone.noise": 0.1}) != first
    assert id_with("3", "version: 2") != first


def test_a_setting_applies_only_to_the_cells_that_have_it():
    runs = plan_sweep(None, {"backbone": ["gts", "seq2seq"], "backbone.teacher_forcing": [0.9, 1]})
    assert [(run["backbone"], run["variant"]) for run in runs] == [
        ("gts", ""),
        ("seq2seq", ""),
        ("seq2seq", "backbone.teacher_forcing=1.0"),
    ]


def test_names_may_be_spelled_as_in_the_papers(plugins):
    assert plan_sweep(None, {"backbone": "Multi-X/Y"})[0]["backbone"] == "multi-xy"


def test_the_paper_preset_is_the_published_one():
    (settings, svamp) = (
        s.settings for s in plan(None, {"preset": "paper", "dataset": ["math23k", "svamp"]})
    )
    keys = "model.embedding model.hidden model.layers model.dropout train.learning_rate"
    keys += " train.weight_decay train.batch_size train.epochs train.halve_every decode.beam"
    assert [settings[key] for key in keys.split()] == [128, 512, 2, 0.5, 1e-3, 1e-5, 64, 80, 20, 5]
    assert (settings["model.min_word_count"], svamp["model.min_word_count"]) == (5, 1)


def test_medium_has_every_cell_with_the_methods_settings_of_small():
    cells = {"dataset": "math23k", "backbone": "all", "method": "all", "parser": "none"}
    small, medium = (plan(None, cells | {"preset": preset}) for preset in ("small", "medium"))
    assert len(medium) == 56
    for one, other in zip(small, medium, strict=True):
        changed = {key for key, value in one.settings.items() if other.settings[key] != value}
        assert {key.partition(".")[0] for key in changed} == {"model", "train"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("backbone=gst", "unknown backbone 'gst'. Did you mean 'gts'?"),
        ("dataset=math32k", "Did you mean 'math23k'?"),
        ("preset=tiny", "Choose from: demo, leap-paper, medium"),
        ("train.epoch=3", "Did you mean 'train.epochs'?"),
        ("epochs=3", "Did you mean 'train.epochs'?"),
        ("seeds=1,2", "Did you mean 'seed'?"),
        ("backbone.teacher_forcing=1", "unknown setting"),
        ("+train.extra=1", "not added or removed"),
        ("train.epochs=many", "train.epochs should be a whole number, not 'many'"),
        ("train.epochs=true", "should be a whole number"),
        ("train.batch_size=0", "should be at least 1"),
        ("model.dropout=nan", "should be a number"),
        ("model.dropout=2", "should be at most"),
        ("validate=maybe", "should be true or false"),
        ("device=gpu", "Choose from: auto, cpu, cuda"),
        ("seed=-1", "seed should be at least 0"),
        ("seed=range(0)", "seed has no values"),
        ("seed=1 seed=2", "given twice"),
        ("seed=(", "seed should be a whole number"),
        ("seed", "not of the form key=value"),
        ("seed=range(1000000000)", "limited to 100,000 runs"),
        ("dataset=svamp fold=1", "svamp has only fold 0"),
        ("dataset=mathqa dataset.train_file=nowhere.json", "nowhere.json: no such file"),
        ("dataset=mawps dataset.train_file=x", "has no training file to replace"),
        ("dataset=mathqa", "dataset.train_file=PATH"),
        ("--grid deom", "Did you mean 'demo'?"),
        ("--grid gone.yaml", "gone.yaml: no such file"),
        ("--gird demo", "Did you mean '--grid'?"),
        ("--jobs 0", "at least 1"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(cli, tmp_path, words, message):
    status, out, err = cli("sweep", "--out", tmp_path / "out", *words.split())
    assert (status, out) == (2, "")
    assert message in err
    assert not (tmp_path / "out").exists()


@given(
    st.text("0123456789abe.,-[]{}()'\"$:=*\\ ", min_size=1, max_size=12)
    | st.text(min_size=1, max_size=6)
)
def test_any_value_is_read_or_refused(text):
    try:
        runs = plan(None, parse_overrides([f"train.learning_rate={text}"]))
    except MwpbenchError:
        return
    assert all(type(run.settings["train.learning_rate"]) is float for run in runs)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_grid_file(tmp_path, encoding):
    (tmp_path / "train.csv").write_text("mine")
    grid = """\
- backbone: [gts, Seq2Seq]
  seed: 0, 1
  train: {learning_rate: [1e-3, 0.001]}
- dataset: svamp
  dataset.train_file: train.csv
"""
    (tmp_path / "grid.yaml").write_text(grid, encoding=encoding, newline="\r\n")
    assert len(plan_sweep(tmp_path / "grid.yaml")) == 5
    assert len(plan_sweep(tmp_path / "grid.yaml", {"seed": 7})) == 3


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("", "a grid maps keys to values"),
        ("seed: [0, 1\nfold: 0", "line 2"),
        ("seed: 0\nseed: 1", "line 2: 'seed' is given twice"),
        ("backbones: gts", "Did you mean 'backbone'"),
        ("backbone: [[gts]]", "backbone should be text"),
        ("seed: !!python/name:os.getpid", "could not determine a constructor"),
        ("seed: " + "[" * 5000, "nested too deeply"),
        ("a: &a {b: *a}", "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_in_a_grid_file(tmp_path, grid, message):
    (tmp_path / "grid.yaml").write_text(grid)
    with pytest.raises(MwpbenchError, match=f"grid.yaml.*{message}"):
        plan_sweep(tmp_path / "grid.yaml")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("solver: a:B\nsupervision: answer", "Did you mean 'answers'"),
        ("supervision: answers", "needs a 'solver'"),
        ("setings: {}", "Did you mean 'settings'"),
        ("version: one", "'version'"),
        ("settings: [1]", "'settings'"),
        ("stages: {a: {setings: []}}", "Did you mean 'settings'"),
        ("stages: {a: {gpu: false}}", "stages.a.settings"),
        ("solver: a:B\nsupervision: answers\nnotes: {tabel: x}", "Did you mean 'table'"),
        ("solver: [", "expected the node content|did not find expected node"),
    ],
)
def test_faults_in_a_plugins_config(tmp_path, monkeypatch, config, message):
    (tmp_path / "method").mkdir()
    (tmp_path / "method" / "mine.yaml").write_text(config)
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))
    with pytest.raises(MwpbenchError, match=f"(?s)mine.yaml.*({message})"):
        plan_sweep(None, {"method": "mine"})


def test_a_callers_own_hydra_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))  # so that configs are composed afresh
    (tmp_path / "theirs.yaml").write_text("colour: blue")
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert plan_sweep("demo")
        assert compose("theirs").colour == "blue"
