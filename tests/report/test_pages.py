"""What the pages hold beyond the ranking, in each format."""

import json
import os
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
    """Each cell's outcomes. The report is written."""
    cells = {
        "gts": record(tmp_path, 0.5, dataset="svamp", epochs=3),
        "leap": record(tmp_path, 0.9, dataset="svamp", method="leap", epochs=3),
        "seq2seq": record(tmp_path, 0.1, dataset="svamp", backbone="seq2seq"),
    }
    record(tmp_path, dataset="svamp", backbone="seq2seq", method="leap", done=False)
    record(tmp_path, dataset="mawps", method=["ori", "answer-spy"], backbone=["gts", "seq2seq"])
    write_report(tmp_path)
    return cells


def test_the_matrix_the_slices_and_the_nearest_neighbour_baseline(sweep, tmp_path):
    page = (tmp_path / "report" / "svamp.md").read_text()
    gts = sweep["gts"]
    matrix = table_under(page, "by backbone and method")
    assert list(matrix) == ["Seq2Seq", "GTS"] and matrix["Seq2Seq"]["LeAp"] == "…"
    assert matrix["GTS"]["ORI"] == f"{100 * gts.mean():.1f}" and r"\*" in matrix["GTS"]["LeAp"]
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


def test_a_setting_that_all_cells_changed_does_not_cost_the_matrix(tmp_path):
    record(tmp_path, backbone=["gts", "seq2seq"], method=["ori", "leap"], **{"train.epochs": 3})
    page = (write_report(tmp_path).folder / "toy.md").read_text()
    assert list(table_under(page, "method (train.epochs=3)")) == ["Seq2Seq", "GTS"]


def test_every_link_leads_to_a_file_and_a_cell_to_its_settings_and_records(sweep, tmp_path):
    report = tmp_path / "report"
    for page in report.rglob("*.md"):
        links = re.findall(r"(?<!\\)\]\((.*?)\)", page.read_text())
        assert links and all((page.parent / link).is_file() for link in links), page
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


@pytest.fixture
def browser():
    programs = map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])
    program, driver = next(filter(None, programs), None), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs Chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    flags += ["disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_html_page_in_a_browser(sweep, tmp_path, browser):
    def find(selector):
        return browser.find_elements("css selector", f"#board-2 {selector}")

    alone = shutil.copy(tmp_path / "report" / "index.html", tmp_path / "alone.html")
    browser.get(alone.as_uri())
    assert not find("b") and any("</script><b>" in header.text for header in find("th"))
    assert [image.get_property("naturalWidth") > 100 for image in find("img")] == [True]

    ranked = find("table")[1]
    orders = []
    for column in "Score", "Score", "Δ":
        ranked.find_element("xpath", f".//button[text()='{column}']").click()
        orders.append(
            [cell.text for cell in ranked.find_elements("css selector", "td:nth-child(2)")]
        )
    assert (
        orders[0]
        == ["GTS + LeAp", "GTS + ORI", "Nearest-neighbour baseline", "Seq2Seq + ORI"]
        == orders[1][::-1]
    )
    assert orders[2][:2] == ["GTS + LeAp", "Seq2Seq + ORI"]

    find(".disagreements select")[1].send_keys("Seq2Seq")
    lead = sweep["leap"].sum(0) - sweep["seq2seq"].sum(0)
    said = f"A does better on {(lead > 0).sum()} problems and B on {(lead < 0).sum()}, of 120."
    assert find("[role=status]")[0].text == said
    assert len(find(".disagreements tbody tr")) == (lead != 0).sum()
    lines = (json.dumps({"id": f"0-{row}", "text": "<i>Bo</i> has 3."}) for row in range(120))
    (tmp_path / "problems.jsonl").write_text("\n".join(lines))
    find("input")[0].send_keys(str(tmp_path / "problems.jsonl"))
    browser.implicitly_wait(10)
    assert browser.find_elements("xpath", "//td[text()='<i>Bo</i> has 3.']")

    browser.set_window_size(400, 800)
    widths = "return [document.documentElement.scrollWidth, window.innerWidth]"
    page, window = browser.execute_script(widths)
    assert page <= window <= 500
    assert browser.get_log("browser") == []


def test_filtering_and_each_problems_answers_at_ten_times_svamps_size(
    tmp_path, browser, monkeypatch
):
    monkeypatch.setattr(made_up, "PROBLEMS", 10_000)
    monkeypatch.setattr(made_up, "FACTS", {})
    outcomes = record(tmp_path, dataset="svamp", seed=0, backbone="gts", method="leap")
    record(tmp_path, dataset="svamp", seed=0, backbone="all", method=["ori", "lbf"])
    browser.get((write_report(tmp_path).folder / "index.html").as_uri())

    def texts(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return browser.execute_script(script, selector)

    browser.find_element("css selector", ".one-problem input").send_keys("0-9999")
    assert "Problem 0-9999" in texts(".one-problem [role=status]")[0]
    entries = texts(".one-problem tbody tr")
    assert (
        len(entries) == 17
        and f"GTS + LeAp{int(outcomes[0, -1])} of 1{9999 + outcomes[0, -1]}" in entries
    )
    assert len(texts(".disagreements tbody tr")) == 500
    browser.find_element("id", "filter").send_keys("hms lbf")
    shown = texts("section .scroll:not(.long) tbody tr:not([hidden])")
    assert shown and all("HMS" in row and "ORI" not in row for row in shown)
    assert not browser.get_log("browser")
