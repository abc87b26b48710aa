"""The loop of someone who develops a method: doing runs again, debugging, and taking runs out."""

import json
import subprocess
import sys

import pytest

import mwpbench
from mwpbench import read_runs, write_report

pytestmark = pytest.mark.usefixtures("plugins")


def test_a_reused_result_is_said_to_be_and_force_does_it_again(cli, tmp_path, caplog):
    words = "run", "method=scripted", "--out", tmp_path, "--json"
    first = json.loads(cli(*words)[1])
    assert "reused" not in caplog.text
    assert json.loads(cli(*words)[1]) == first and "reused" in caplog.text
    forced = json.loads(cli(*words, "--force")[1])
    assert forced["provenance"]["span"] != first["provenance"]["span"]
    assert list(read_runs(tmp_path / "removed")["id"]) == [first["run"]["id"]]


def test_a_forced_sweep_does_its_own_runs_and_no_others(cli, tmp_path):
    for seed in 0, 1:
        assert cli("run", "method=scripted", f"seed={seed}", "--out", tmp_path)[0] == 0
    words = "sweep", "method=scripted", "--out", tmp_path, "--json"
    assert [json.loads(cli(*words, *flag)[1])["ran"] for flag in ([], ["--force"])] == [0, 1]
    assert len(read_runs(tmp_path)) == 2
    assert cli(*words, "--force", "--records", tmp_path)[0] == 2


def test_pdb_stops_where_the_exception_was_raised(tmp_path, monkeypatch):
    monkeypatch.setenv("RAISE_ON_SEED", "0")
    command = [sys.executable, "-m", "mwpbench", "run", "method=scripted", "--pdb"]
    typed = "p type(self).__name__, context.seed\ncontinue\n"
    done = subprocess.run(
        command, cwd=tmp_path, input=typed, capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "('Scripted', 0)" in done.stderr


@pytest.fixture
def swept(tmp_path, monkeypatch):
    monkeypatch.setenv("RAISE_ON_SEED", "1")
    mwpbench.run_sweep(
        None, {"method": ["scripted", "spy"], "seed": [0, 1]}, out=tmp_path, quiet=True
    )
    return tmp_path


def test_remove_says_what_goes_and_takes_it_out_of_the_report(swept, cli):
    status, said, _ = cli("remove", f"{swept}:gts+scripted", "--dry-run")
    assert status == 0 and "Runs: 2." in said and len([*swept.glob("runs/*")]) == 4
    assert cli("remove", f"{swept}:gts+scripted")[1].startswith(said)
    left = [path for path in swept.glob("r[ue][np]*/**/*") if path.is_file()]
    assert left and not any(b"scripted" in path.read_bytes() for path in left)
    assert mwpbench.sweep_status(swept / "removed").done == 1
    mwpbench.remove(f"{swept}:gts+spy")
    assert not [*swept.glob("report/*.*"), *swept.glob("report/records/*.json")]


def test_remove_takes_one_run_by_its_folder_and_never_a_whole_sweep(swept, cli):
    run = next(swept.glob("runs/*spy*s1*"))
    assert mwpbench.remove(run) == [run.name] and len(read_runs(swept)) == 2
    assert cli("remove", swept)[0] == 2 and len(read_runs(swept)) == 2


def test_a_run_whose_folder_is_deleted_leaves_the_sweeps_report(swept):
    run = next(swept.glob("runs/*spy*s1*"))
    run.rename(swept / "elsewhere")
    assert not (write_report(swept).folder / "records" / f"{run.name}.json").exists()
    assert list(read_runs(swept / "removed")["id"]) == [run.name]
