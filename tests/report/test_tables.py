"""Tables for papers, and the front page."""

import csv
import re
import shutil
import subprocess

import pytest
from made_up import record

from mwpbench import add_system, compare, make_table, write_report
from mwpbench.report.blocks import Table, Text
from mwpbench.report.latex import latex_float

AWKWARD = r"=50% $x_1$ & #1 {a}\b ~^ <米>|"


@pytest.fixture
def sweep(tmp_path):
    cells = {
        "ori": record(tmp_path, 0.5, dataset="svamp"),
        "leap": record(tmp_path, 0.9, dataset="svamp", method="leap"),
        "lbf": record(tmp_path, 0.3, dataset="svamp", method="lbf", seed=0),
    }
    record(tmp_path, dataset="mawps", backbone=["gts", "seq2seq"])
    return cells


def test_chosen_cells_by_datasets(sweep, tmp_path, cli):
    words = "--cells", "gts+leap,GTS+ORI", "--datasets", "svamp,mawps", "--format", "csv"
    header, ori, leap, floor = csv.reader(cli("table", tmp_path, *words)[1].splitlines())
    row = write_report(tmp_path).leaderboard.query("method == 'leap'").iloc[0]
    ends = f"[{100 * row['ci_low']:.1f}, {100 * row['ci_high']:.1f}]"
    assert header == ["Solver", "SVAMP", "MAWPS"] and ori[0] == "GTS + ORI"
    assert leap == ["GTS + LeAp", f"{100 * sweep['leap'].mean():.1f} {ends} ***", "–"]
    assert floor == ["Nearest-neighbour baseline", "15.0", "15.0"]
    page = make_table(tmp_path)
    facts = (
        "Preset: small",
        "cross-validation; 600 problems; 3 seeds",
        "Holm",
        "† One seed",
        "| answers",
    )
    assert all(fact in page for fact in facts) and "](" not in page
    assert "nearest-neighbour baseline is not ranked" in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--cells gts+lep", "Did you mean 'gts+leap'?"),
        ("--datasets svmp", "Did you mean 'svamp'?"),
        ("--format tex", "Did you mean 'latex'?"),
        ("--preset paper", "Choose from: small"),
        ("--metric f1", "unknown metric"),
        ("--kind transfer", "`mwpbench evaluate` makes them"),
    ],
)
def test_mistakes(sweep, tmp_path, cli, words, message):
    status, out, err = cli("table", tmp_path, *words.split())
    assert (status, out) == (2, "") and message in err


def test_awkward_names_stay_text_and_the_latex_compiles(sweep, tmp_path):
    (tmp_path / "mine.csv").write_text("id,answer\ntest-1,3\n")
    add_system(tmp_path / "mine.csv", "toy", AWKWARD, out=tmp_path)
    names = [row[0] for row in csv.reader(make_table(tmp_path, format="csv").splitlines())]
    assert f"'{AWKWARD} (external)" in names and r"\<米\>\|" in make_table(tmp_path)
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    parts = r"\documentclass{article}\usepackage{booktabs}\begin{document}", r"\end{document}"
    (tmp_path / "paper.tex").write_text(make_table(tmp_path, format="latex").join(parts), "ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_the_front_page_has_findings_then_rankings_then_one_table_a_dataset(sweep, tmp_path):
    page = (write_report(tmp_path).folder / "README.md").read_text()
    _, findings, rankings, matrices, _ = page.split("\n## ")
    assert "LeAp is better than ORI" in findings
    first, second, *_ = re.findall(r"^\| +\d .*", rankings.partition("[SVAMP]")[2], re.M)
    assert "GTS + LeAp" in first and "GTS + ORI" in second and "| yes" in second
    assert rankings.count("Rank |") == matrices.count("| Backbone") == 2
    assert "Code:" not in page


def test_latex_has_minus_signs_and_opening_quotes():
    table = Table([{"Solver": 'A-1 "x"', "Δ": "-1.5 [-2.0, +1.0]"}], "Change")
    assert r"A{-}1 ``x'' & $-$1.5 {[}$-$2.0, +1.0{]}" in latex_float(table, "change")


def test_a_wide_latex_table_wraps_around_its_intervals_and_stays_bold():
    row = {f"Set {number}": "23.5 [21.0, 25.9]" for number in range(6)}
    row["Set 0"] = Text("-1.5 [-2.0, +1.0]", bold=True)
    latex = latex_float(Table([row], "Scores"), "scores")
    assert latex.count(r"23.5 \\ {[}21.0, 25.9{]}") == 5
    assert r"\textbf{$-$1.5} \\ \textbf{{[}$-$2.0, +1.0{]}}" in latex


def test_tuned_cells_meet_each_other_and_share_a_row_across_datasets(tmp_path):
    record(tmp_path, 0.2, dataset="svamp")
    for dataset, rate in ("svamp", 0.1), ("math23k", 0.2):
        tuned = {"dataset": dataset, "tuning_trials": 8}
        record(tmp_path, 0.5, **tuned, **{"model.dropout": rate})
        record(tmp_path, 0.5, method="leap", **tuned, **{"train.learning_rate": rate})
    board = write_report(tmp_path).leaderboard
    assert sorted(board[board.method == "leap"].baseline) == [
        "gts+ori model.dropout=0.1",
        "gts+ori model.dropout=0.2",
    ]
    lines = make_table(tmp_path, format="csv").splitlines()[1:]
    assert sorted(line.split(",")[0] for line in lines) == [
        "GTS + LeAp (tuned)",
        "GTS + ORI",
        "GTS + ORI (tuned)",
        "Nearest-neighbour baseline",
    ]
    found = compare(f"{tmp_path}:gts+leap", f"{tmp_path}:gts+ori tuned", dataset="svamp")
    assert found["second"]["title"].startswith("GTS + ORI (model.dropout=0.1)")
    latex = make_table(tmp_path, format="latex", cells=["gts+leap tuned"])
    assert r"\label{tab:scores}" in latex and "(GTS + ORI (tuned)) is significant" in latex


def test_the_front_page_shows_cells_on_equal_terms_and_names_the_rest(tmp_path):
    record(tmp_path, 1, tuning_trials=8, **{"model.dropout": 0.1})
    record(tmp_path, 1, tuning_trials=8, method="leap", **{"method.alpha": 0.5})
    page = (write_report(tmp_path).folder / "README.md").read_text()
    assert re.search(r"\(each tuned\)\W+Backbone \W+ ORI \W+ LeAp", page)
    assert len(re.findall(r"^\| +1 \|", page, re.M)) == 2 and "Left out" not in page
    record(tmp_path, 0.5)
    page = (write_report(tmp_path).folder / "README.md").read_text()
    assert "Left out, as they have other settings: GTS + LeAp." in page


def test_all_stands_for_every_backbone_among_the_cells(tmp_path):
    record(tmp_path, backbone=["gts", "hms"], method=["ori", "leap"])
    rows = make_table(tmp_path, cells=["all+leap"], format="csv").splitlines()
    assert {row.partition(",")[0] for row in rows if "+" in row} == {"GTS + LeAp", "HMS + LeAp"}
