"""A report is made from records alone, and no result in it stands in for another."""

import json
import shutil
from pathlib import Path

import pytest
from made_up import record

import mwpbench
from mwpbench import MwpbenchError, make_table, run_one, write_report
from mwpbench.config import discovery
from mwpbench.report import columns

EXAMPLES = Path(__file__).parents[2] / "examples"


def pages(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_pages_are_the_same_without_the_configs(tmp_path, monkeypatch):
    record(
        tmp_path / "out", dataset="svamp", method=["ori", "leap", "wsfl"], backbone=["gts", "hms"]
    )
    shown = write_report(tmp_path / "out", out=tmp_path / "with")
    assert (
        "Not at their papers' own settings" in shown.text and (shown.folder / "claims.md").exists()
    )
    monkeypatch.setattr(discovery, "installed_folders", lambda group: ())
    assert not discovery.config_files("method")
    assert pages(write_report(tmp_path / "out", out=tmp_path / "without").folder) == pages(
        shown.folder
    )


def test_a_runs_result_and_its_compact_record_are_one_document(plugins, tmp_path):
    result = run_one({"method": "scripted"}, out=tmp_path)
    compact = write_report(tmp_path).folder / "records" / f"{result['run']['id']}.json"
    assert json.loads(compact.read_text()) == result


def test_two_results_of_one_run_give_one_table_which_names_both(tmp_path):
    scores = [
        100 * record(tmp_path / name, skill, seed=0).mean()
        for name, skill in (("a", 0.3), ("b", 0.7))
    ]
    table = make_table(tmp_path / "a", tmp_path / "b")
    assert table == make_table(tmp_path / "b", tmp_path / "a")
    assert "has two results" in table and all(f"{score:.1f}" in table for score in scores)
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    assert "two results" not in make_table(tmp_path / "a", tmp_path / "copy")


def test_edited_predictions_are_refused_before_anything_is_written(tmp_path):
    record(tmp_path, seed=0)
    (path,) = tmp_path.glob("runs/*/predictions.jsonl")
    path.write_text(path.read_text().replace('"correct": false', '"correct": true', 1))
    with pytest.raises(MwpbenchError, match=r"predictions\.jsonl is damaged: its verdicts"):
        write_report(tmp_path)
    assert not (tmp_path / "report").exists()


@pytest.fixture
def commonest(monkeypatch):
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(EXAMPLES))
    return {"method": "commonest"}


def test_two_files_of_one_name_get_a_column_each(commonest, tmp_path):
    run_one(commonest, out=tmp_path / "out")
    files = []
    for folder, answer in ("a", 18), ("b", 9):
        (tmp_path / folder).mkdir()
        files.append(tmp_path / folder / "test.csv")
        files[-1].write_text(f"text,answer\nTake 6 and 3.,{answer}\n")
    report = mwpbench.evaluate(tmp_path / "out", on=files, quiet=True).report
    header, row = make_table(tmp_path / "out", kind="transfer", format="csv").splitlines()
    assert header.count("test.csv (contents") == 2 and '"100.0 [' in row and '"0.0 [' in row
    headings = [line for line in report.text.splitlines() if line.startswith("test.csv")]
    assert len(set(headings)) == 2


def test_a_tuning_trial_does_not_stand_in_for_the_tested_run(commonest, tmp_path):
    (tmp_path / "sums.csv").write_text("text,answer\nTake 6 and 3.,18\n")
    trial = run_one(commonest | {"validate": True}, out=tmp_path)["run"]["id"]
    tested = run_one(commonest, out=tmp_path)["run"]["id"]
    (scored,) = mwpbench.evaluate(tmp_path, on=tmp_path / "sums.csv", quiet=True).scores
    assert scored["run"] == tested
    mwpbench.evaluate(tmp_path / "runs" / trial, on=tmp_path / "sums.csv", quiet=True)
    _, *rows = make_table(tmp_path, kind="transfer", format="csv").splitlines()
    assert sorted("validate=true" in row for row in rows) == [False, True]


def test_a_plugin_adds_a_section_from_what_its_solver_stored(commonest, tmp_path, monkeypatch):
    run_one(commonest, out=tmp_path)
    records = write_report(tmp_path).folder
    page = (write_report(records, out=tmp_path / "again").folder / "toy.md").read_text()
    assert "### Operators that give the answer" in page and "| Commonest operator |" in page
    monkeypatch.delenv("MWPBENCH_PLUGINS")
    assert "Operators that give" not in (write_report(tmp_path).folder / "toy.md").read_text()


def test_a_section_that_fails_leaves_the_rest_of_the_report(tmp_path, monkeypatch):
    (tmp_path / "section").mkdir()
    (tmp_path / "section" / "mine.yaml").write_text("{title: Mine, target: 'nowhere:blocks'}")
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))
    record(tmp_path / "out")
    page = (write_report(tmp_path / "out").folder / "toy.md").read_text()
    assert "The section mine could not be made" in page and "GTS + ORI" in page


def test_a_column_is_added_in_one_place(tmp_path):
    fields = {"threads": columns.Field("int64", lambda row: row.cell.settings["threads"])}
    columns.COLUMNS.append(
        columns.Column(heading="Cores", place=55, text=lambda row: "one", fields=fields)
    )
    try:
        record(tmp_path)
        report = write_report(tmp_path)
    finally:
        columns.COLUMNS.pop()
    assert list(report.leaderboard["threads"]) == [1] and "Cores" in report.text
    for name in "toy.md", "index.html", "leaderboard.tex":
        assert "Cores" in (report.folder / name).read_text()
