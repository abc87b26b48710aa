"""What the pages hold beyond the ranking, in each format."""

import re
import shutil
import subprocess

import made_up
import pytest
from made_up import record
from scipy.stats import ttest_rel

from mwpbench import write_report

pytestmark = pytest.mark.usefixtures("plugins")


def table_under(page, caption):
    """The rows of a Markdown table, without markup."""
    body = page.partition(f"{caption}**\n\n")[2].partition("\n\n")[0]
    body = re.sub(r"\[(.*?)\]\(cells/.*?\)|(?<!\\)\*\*", lambda m: (m[1] or "").strip("*"), body)
    header, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in body.splitlines())
    return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}


@pytest.fixture
def sweep(tmp_path):
    return made_up.two_datasets(tmp_path)


def test_the_matrix_the_slices_and_the_nearest_neighbour_baseline(sweep, tmp_path):
    page = (tmp_path / "report" / "svamp.md").read_text()
    gts = sweep["gts"]
    matrix = table_under(page, "by backbone and method")
    assert list(matrix) == ["Seq2Seq", "GTS"] and matrix["Seq2Seq"]["LeAp"] == "…"
    assert matrix["GTS"]["ORI"] == f"{100 * gts.mean():.1f}"
    assert matrix["GTS"]["LeAp"].endswith(r"\* (above ORI)")
    assert matrix["Seq2Seq"]["ORI"].endswith(r"\* (below GTS)")
    templates = table_under(page, "by template")
    assert templates["GTS + ORI"]["Seen (n = 30)"] == f"{100 * gts[:, :30].mean():.1f}"
    assert templates["Nearest-neighbour baseline"] == {
        "All": "15.0",
        "Novel (n = 90)": "0.0",
        "Seen (n = 30)": "60.0",
    }
    operators = table_under(page, "operators")["GTS + ORI"]
    assert operators["2 (n = 15)"] == f"{100 * gts[:, 2::8].mean():.1f}"
    assert list(operators)[-2:] == ["5+ (n = 45)", "No equation (n = 15)"]
    assert r"\</script\>\<b\>5% \& \$x\_1\$" in page


@pytest.mark.parametrize(("seen", "is_shown"), [(60, False), (80, True), (100, False)])
def test_where_most_problems_are_seen_the_novel_score_is_beside_the_headline(
    tmp_path, monkeypatch, seen, is_shown
):
    monkeypatch.setitem(made_up.FACTS, "seen", [row < seen for row in range(120)])
    monkeypatch.setitem(made_up.FACTS, "floor_answer_accuracy", [row < 90 for row in range(120)])
    novel = record(tmp_path, dataset="svamp")[:, seen:].mean()
    assert write_report(tmp_path).leaderboard["novel"].tolist() == [pytest.approx(novel)]
    for page, caption in ("svamp.md", "trained on equations"), ("README.md", "tested on SVAMP"):
        rows = table_under((tmp_path / "report" / page).read_text(), caption).values()
        expected = [f"{100 * novel:.1f}", "25.0"] if is_shown else [None, None]
        assert [row.get("Novel") for row in rows] == expected


def test_a_ranking_has_no_novel_score_if_its_rows_saw_other_templates(tmp_path, monkeypatch):
    for preset, seen in ("small", range(80)), ("medium", range(40, 120)):
        monkeypatch.setitem(made_up.FACTS, "seen", [row in seen for row in range(120)])
        record(tmp_path, dataset="svamp", preset=preset)
    write_report(tmp_path)
    assert "Novel" not in (tmp_path / "report" / "README.md").read_text()
    assert "Novel is the score on the 40" in (tmp_path / "report" / "svamp.md").read_text()


def test_a_setting_that_all_cells_changed_does_not_cost_the_matrix(tmp_path):
    record(tmp_path, backbone=["gts", "seq2seq"], method=["ori", "leap"], **{"train.epochs": 3})
    page = (write_report(tmp_path).folder / "toy.md").read_text()
    assert list(table_under(page, "method (train.epochs=3)")) == ["Seq2Seq", "GTS"]


def test_every_link_leads_to_a_file_and_a_cell_to_its_settings_and_records(sweep, tmp_path):
    report = tmp_path / "report"
    for page in report.rglob("*.md"):
        links = re.findall(r"(?<!\\)\]\((.*?)\)", page.read_text())
        assert all((page.parent / link).is_file() for link in links), page
        assert links or page.name in ("claims.md", "citations.md"), page
    cell = re.search(r"GTS \+ LeAp\**\]\((.*?)\)", (report / "svamp.md").read_text())[1]
    page = (report / cell).read_text()
    assert re.search(r"method\.alpha +\| +0\.2", page) and page.count("../records/svamp") == 3


def test_published_figures_are_marked_where_they_are_not_like_for_like(tmp_path):
    record(tmp_path, dataset="math23k", preset=["paper", "small"])
    record(tmp_path, dataset="math23k", preset="paper", validate=True)
    record(
        tmp_path, dataset="math23k", preset="paper", method="leap", **{"method.semantics": False}
    )
    record(tmp_path, dataset="mawps", preset="paper", backbone="seq2seq")
    report = write_report(tmp_path)
    rows = report.leaderboard.set_index(["dataset", "preset", "variant"]).sort_index()
    figures, differs = rows["published"], rows["published_differs"]
    assert figures["math23k", "paper"].dropna().to_dict() == {
        "": 0.756,
        "method.semantics=false": 0.77,
    }
    assert differs["math23k", "paper", ""] == "" and "small" in differs["math23k", "small", ""]
    assert all(fact in differs["mawps", "paper", ""] for fact in ("1,921", "on test data"))
    assert re.search(r"75\.6 \((.)\).*\n\(\1\) LeAp paper, Table 1\.\n", report.text, re.DOTALL)
    for shown in "75.6 (a, 1)", "79.7 (a, 1, 2)", "(1) it is for the published settings":
        assert shown in report.text


def test_the_papers_test_is_an_option_and_changes_no_rank(sweep, tmp_path, cli):
    default = write_report(tmp_path).leaderboard
    report = write_report(tmp_path, test="paired-t")
    assert report.leaderboard["rank"].equals(default["rank"])
    row = report.leaderboard.query("method == 'leap'").iloc[0]
    expected = ttest_rel(sweep["leap"].mean(0), sweep["gts"].mean(0)).pvalue
    assert (row["test"], row["p"]) == ("paired-t", pytest.approx(expected))
    assert "p (uncorrected)" in report.text
    by_dataset = default.dropna(subset="p").groupby("dataset")["p_nadeau_bengio"].count()
    assert by_dataset.to_dict() == {"mawps": 1, "svamp": 0}
    status, _, err = cli("report", tmp_path, "--test", "pared-t")
    assert status == 2 and "Did you mean 'paired-t'" in err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_latex_compiles_whatever_a_users_text(sweep, tmp_path):
    odd = tmp_path / r"\input{x} ^~#{&}%_$ 训练.csv"
    odd.write_text("mine")
    record(tmp_path, dataset="svamp", **{"dataset.train_file": odd})
    folder = write_report(tmp_path).folder
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "leaderboard.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    source = (folder / "leaderboard.tex").read_text(encoding="ascii")
    assert rf"\textbf{{{100 * sweep['leap'].mean():.1f}}}" in source and r"\toprule" in source
