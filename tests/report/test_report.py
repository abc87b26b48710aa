import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from made_up import PROBLEMS, change_result, record

from mwpbench import MwpbenchError, write_report
from mwpbench.stats.paired import compare, holm

pytestmark = pytest.mark.usefixtures("plugins")


def rows_of(out):
    return write_report(out).leaderboard.set_index(["backbone", "method", "variant"]).sort_index()


def test_the_figures_are_those_of_the_statistics(tmp_path):
    shared = {"dataset": "mawps", "group_size": 4}
    gts = record(tmp_path, 0.7, **shared)
    seq2seq = record(tmp_path, 0.6, backbone="seq2seq", **shared)
    other = record(tmp_path, 0.65, backbone="seq2seq", method="scripted", **shared)
    report = write_report(tmp_path)
    table = pd.read_csv(report.folder / "leaderboard.csv").set_index(["backbone", "method"])
    groups = np.tile(np.arange(PROBLEMS) // 4, 5)
    expected = holm([compare(seq2seq, gts, groups).p, compare(other, seq2seq, groups).p])

    best, worse, third = (
        table.loc[k] for k in [("gts", "ori"), ("seq2seq", "ori"), ("seq2seq", "scripted")]
    )
    assert best[["value", "seeds", "problems", "rank"]].tolist() == [
        pytest.approx(gts.mean()),
        3,
        600,
        1,
    ]
    assert best["ci_low"] < gts.mean() < best["ci_high"] and np.isnan(best["p_adjusted"])
    assert (worse["baseline"], third["baseline"], worse["rank"]) == ("gts+ori", "seq2seq+ori", 3)
    assert [worse["p_adjusted"], third["p_adjusted"]] == pytest.approx(expected)
    for text in report.text, (report.folder / "mawps.md").read_text():
        assert f"{100 * gts.mean():.1f}" in text and "crossed t-test" in text
    page = (report.folder / "mawps.md").read_text()
    for fact in "(cells/mawps-small_gts-ori.md)", "preset small", "Abacus", "5-fold", "30 groups":
        assert fact in page


def test_the_csv_file_holds_the_leaderboard_that_python_gets(tmp_path):
    record(tmp_path, 0.7)
    record(tmp_path, 0.6, backbone="seq2seq", seed=0)
    report = write_report(tmp_path)
    written = (report.folder / "leaderboard.csv").read_text()
    assert written == report.leaderboard.to_csv(index=False, lineterminator="\n")


def test_rank_and_bold_follow_the_score_however_far_apart_the_seeds_are(tmp_path):
    record(tmp_path, 0.95)
    record(tmp_path, 0.6, backbone="seq2seq")
    record(tmp_path, 0.05, method="scripted", seed=0)
    record(tmp_path, 0.6, method="scripted", seed=1)
    report = write_report(tmp_path)
    assert report.leaderboard["rank"].tolist() == [1, 2, 3]
    assert report.leaderboard["behind_best"].tolist()[1:] == [True, False]
    assert report.leaderboard["caveats"][2].startswith("seeds diverge, from")
    page = (report.folder / "toy.md").read_text()
    assert set(re.findall(r"\[\*\*([A-Z].*?)\*\*\]", page)) == {"GTS + ORI"}
    assert "‡ GTS + Scripted: seeds diverge" in page and "not significantly" in page


@pytest.mark.parametrize("test", ["auto", "crossed-t", "mcnemar", "paired-t", "paired-t-seeds"])
def test_one_seed_gets_its_difference_but_no_star(tmp_path, test):
    gts, seq2seq = (
        record(tmp_path, 0.9, seed=[0, 1]),
        record(tmp_path, 0.1, backbone="seq2seq", seed=0),
    )
    report = write_report(tmp_path, test=test)
    row = report.leaderboard.iloc[1]
    assert row["delta"] == pytest.approx(seq2seq.mean() - gts.mean())
    assert row[["p_adjusted", "behind_best"]].isna().all() and "*" not in report.text
    assert ("needs 2 seeds" in report.text) == (test != "paired-t") and "untested" in report.text


def test_failed_diverged_and_missing_runs_and_the_best_of_several_variants_are_marked(tmp_path):
    record(tmp_path, 0.9, epochs=2)
    record(tmp_path, 0.5, **{"decode.beam": [1, 2]})
    record(tmp_path, backbone="seq2seq", seed=[0, 1], epochs=2)
    record(tmp_path, backbone="seq2seq", seed=[2, 3, 4], done=False)
    for pattern, name, text in [
        ("s2", "failure.txt", "the loss is nan in epoch 3"),
        ("s3", "failure.txt", "out of memory"),
    ]:
        (next(tmp_path.glob(f"runs/*seq2seq*_{pattern}_*")) / name).write_text(text)
    change_result(next(tmp_path.glob("runs/*seq2seq*_s1_*")), failure="diverged")
    for source in tmp_path, tmp_path / "report":
        assert rows_of(source)["caveats"].to_dict() == {
            ("gts", "ori", ""): "best of 3 variants on this data",
            ("gts", "ori", "decode.beam=1"): "",
            ("gts", "ori", "decode.beam=2"): "",
            ("seq2seq", "ori", ""): "2 of 5 runs diverged; 1 of 5 runs failed; 1 of 5 runs missing",
        }


def test_presets_splits_and_supervision_are_ranked_apart(tmp_path):
    record(tmp_path, 0.9)
    record(tmp_path, 0.1, preset="smoke", backbone="seq2seq")
    record(tmp_path, 0.2, validate=True, backbone="seq2seq")
    record(tmp_path, 0.3, method="answer-spy")
    report = write_report(tmp_path)
    assert report.leaderboard["rank"].tolist() == [1] * 4
    assert report.leaderboard["p_adjusted"].isna().all()
    assert "validate=true" in set(report.leaderboard["variant"])
    assert "validation data, not test results" in report.text and "answers only" in report.text


def test_a_variant_meets_its_like_or_else_the_plain_cell(tmp_path):
    record(tmp_path, backbone=["gts", "seq2seq"], **{"decode.beam": [5, 1]})
    record(tmp_path, backbone="seq2seq", **{"decode.beam": 2})
    baselines = rows_of(tmp_path)["baseline"]
    assert baselines["seq2seq", "ori", "decode.beam=1"] == "gts+ori decode.beam=1"
    assert baselines["seq2seq", "ori", "decode.beam=2"] == "gts+ori"
    assert baselines["gts", "ori", "decode.beam=1"] == "gts+ori"


def test_a_leap_variant_meets_the_ori_that_shares_its_other_settings(tmp_path):
    axes = {"decode.beam": [5, 1], "method.alpha": [0.2, 0]}
    record(tmp_path, method=["ori", "leap"], **axes)
    baselines = rows_of(tmp_path)["baseline"]["gts", "leap"]
    assert baselines["decode.beam=1 method.alpha=0.0"] == "gts+ori decode.beam=1"
    assert baselines["method.alpha=0.0"] == baselines[""] == "gts+ori"


def test_unfinished_cells_are_marked_and_a_cell_with_folds_missing_is_not_ranked(tmp_path):
    record(tmp_path, dataset="mawps", backbone="all", done=False)
    whole = record(tmp_path, dataset="mawps", seed=[0, 1])
    record(tmp_path, 1.0, dataset="mawps", seed=2, fold=[0, 1])
    record(tmp_path, 1.0, dataset="mawps", backbone="seq2seq", fold=[0, 1])
    rows, text = rows_of(tmp_path), write_report(tmp_path).text
    assert rows.loc[("gts", "ori", ""), ["value", "seeds", "rank"]].tolist() == [whole.mean(), 2, 1]
    assert rows.loc[("seq2seq", "ori", ""), ["rank", "p"]].isna().all()
    assert "Seq2Seq + ORI, 2 of 5 folds" in text
    assert "GTS + ORI: 12 of 15 runs done, and 10 counted" in text
    assert "Multi-X/Y + ORI: 0 of 15 runs done" in text


def test_a_sweep_with_nothing_done_still_has_a_report(tmp_path):
    record(tmp_path, done=False)
    report = write_report(tmp_path)
    assert report.leaderboard.empty and "0 of 3 runs done" in (report.folder / "toy.md").read_text()


def test_a_run_in_two_folders_counts_once(cli, tmp_path):
    record(tmp_path / "a", seed=[0, 1])
    record(tmp_path / "b", seed=[1, 2])
    record(tmp_path / "b", seed=0, done=False)
    out = cli("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "both", "--json")[1]
    assert [row["seeds"] for row in json.loads(out)] == [3]


def test_cells_of_one_name_with_other_settings_are_not_pooled(tmp_path):
    record(tmp_path)
    record(tmp_path, **{"decode.beam": 1})
    for path in tmp_path.glob("runs/*/result.json"):  # as if 1 had once been the default
        path.write_text(re.sub(r'"changes": \{.*?\},', "", path.read_text(), flags=re.S))
    variants = write_report(tmp_path).leaderboard["variant"]
    assert sorted(variants) == ["decode.beam=1", "decode.beam=5"]


def test_runs_of_an_earlier_version_are_labelled_on_every_board(tmp_path):
    record(tmp_path, method="reinforce", preset=["small", "smoke"])
    for path in tmp_path.glob("runs/*smoke*/result.json"):
        path.write_text(path.read_text().replace('"method": 3', '"method": 1'))
    board = write_report(tmp_path).leaderboard
    assert dict(zip(board["preset"], board["variant"], strict=True)) == {
        "small": "",
        "smoke": "method.version=1",
    }


def test_a_users_text_stays_text(tmp_path):
    file = tmp_path / "=a|b*<i>[x](y).csv"
    file.write_text("mine")
    record(tmp_path, dataset="svamp", **{"dataset.train_file": file})
    report = write_report(tmp_path)
    assert r"trained on =a\|b\*\<i\>\[x\](y).csv" in (report.folder / "svamp.md").read_text()
    assert report.leaderboard["variant"][0].startswith("dataset.train_file==a|b")


def test_a_users_own_readme_is_not_overwritten(tmp_path):
    record(tmp_path)
    (tmp_path / "README.md").write_text("my notes")
    with pytest.raises(MwpbenchError, match="not written by mwpbench"):
        write_report(tmp_path, out=tmp_path)
    assert (tmp_path / "README.md").read_text() == "my notes"


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("result.json", lambda text: text[:50], "not JSON"),
        ("result.json", lambda text: "[]", "no format version"),
        (
            "result.json",
            lambda text: text.replace('"cell_key"', '"x"'),
            "missing required field `cell_key`",
        ),
        ("result.json", lambda text: text.replace('"seed": 1', '"seed": "1"'), "at `run.seed`"),
        ("result.json", lambda text: text.replace('"format": 2', '"format": 99'), "upgrade"),
        ("predictions.jsonl", lambda text: text[:-9], "line 120 is not a prediction"),
        ("predictions.jsonl", lambda text: text.partition("\n")[2], "119 of 120 lines"),
        ("predictions.jsonl", lambda text: text.replace("0-7", "1-7"), "problems are not those"),
    ],
)
def test_a_damaged_record_is_named(cli, tmp_path, name, damage, message):
    record(tmp_path)
    path = sorted(tmp_path.glob(f"runs/*/{name}"))[1]
    path.write_text(damage(path.read_text()))
    status, _, err = cli("report", tmp_path)
    assert status == 2 and str(path) in err and message in err


def test_a_copied_run_folder_counts_once(tmp_path):
    record(tmp_path)
    original = sorted((tmp_path / "runs").iterdir())[0]
    shutil.copytree(original, original.with_name("backup"))
    assert rows_of(tmp_path)["seeds"].tolist() == [3]


@pytest.mark.parametrize("edit", [('"fold": 0', '"fold": 4'), ('c": "answer_', 'c": "option_')])
def test_a_result_at_odds_with_itself_is_named(cli, tmp_path, edit):
    record(tmp_path, seed=0)
    (path,) = tmp_path.glob("runs/*/result.json")
    path.write_text(path.read_text().replace(*edit))
    status, _, err = cli("report", tmp_path)
    assert status == 2 and f"the result of {path.parent.name} names a metric or fold" in err


def test_a_plugin_declares_its_baseline_order_and_notes_and_its_records_keep_them(
    tmp_path, monkeypatch
):
    (tmp_path / "method").mkdir()
    (tmp_path / "method" / "mine.yaml").write_text(
        "defaults: [ori, _self_]\ntitle: Mine\nbaseline: leap\norder: 15\n"
        "notes: {table: Unreviewed.}"
    )
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))
    record(tmp_path / "out", backbone=["gts", "seq2seq"], method=["leap", "mine", "ori"])
    monkeypatch.delenv("MWPBENCH_PLUGINS")
    baselines = rows_of(tmp_path / "out")["baseline"]["seq2seq"].droplevel("variant")
    assert baselines.to_dict() == {"leap": "seq2seq+ori", "mine": "seq2seq+leap", "ori": "gts+ori"}
    page = (tmp_path / "out" / "report" / "toy.md").read_text()
    assert re.search(r"Backbone[ |]+ORI[ |]+Mine[ |]+LeAp", page) and "Unreviewed." in page
