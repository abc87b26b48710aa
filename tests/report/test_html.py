"""The HTML page, in a real browser."""

import json
import os
import shutil

import made_up
import pytest
from made_up import record

from mwpbench import write_report
from mwpbench.report.blocks import Table
from mwpbench.report.html import html_page
from mwpbench.report.pages import Page

pytestmark = pytest.mark.usefixtures("plugins")


@pytest.fixture
def sweep(tmp_path):
    return made_up.two_datasets(tmp_path)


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
        return browser.find_elements("css selector", f"#page-svamp {selector}")

    alone = shutil.copy(tmp_path / "report" / "index.html", tmp_path / "alone.html")
    browser.get(alone.as_uri())
    assert not find("b") and any("</script><b>" in header.text for header in find("th"))
    assert [image.get_property("naturalWidth") > 100 for image in find("img")] == [True] * 2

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
    lines = (
        json.dumps({"id": f"0-{row}", "text": "<i>Bo</i> has 3.", "answer": row + 1})
        for row in range(120)
    )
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
    shown = texts("#page-svamp .scroll:not(.long) tbody tr:not([hidden])")
    assert shown and all("HMS" in row and "ORI" not in row for row in shown)
    assert not browser.get_log("browser")


@pytest.fixture
def page(sweep, tmp_path, browser):
    """The browser, at a copy of the page that has no file beside it."""
    browser.get(shutil.copy(tmp_path / "report" / "index.html", tmp_path / "alone.html").as_uri())
    browser.implicitly_wait(5)
    return browser


def one(page, selector):
    return page.find_element("css selector", selector)


def box(page, element):
    return page.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element)


def soon(page, condition):
    from selenium.webdriver.support.wait import WebDriverWait

    return WebDriverWait(page, 5, 0.05).until(lambda _: condition())


def test_every_link_stays_in_the_page_and_a_score_leads_to_its_cell_and_back(page):
    ids = page.execute_script("return [...document.querySelectorAll('[id]')].map(e => e.id)")
    links = page.execute_script("return [...document.links].map(a => a.getAttribute('href'))")
    assert len(ids) == len(set(ids)) and set(links) <= {f"#{name}" for name in ids}
    assert "svamp--svamp-preset-small--answer-accuracy-trained-on-equations" in ids

    cell = one(page, "#page-svamp-small_gts-leap")
    assert not cell.is_displayed()
    one(page, "a[href='#page-svamp-small_gts-leap']").click()
    assert "method.alpha" in cell.text
    assert box(page, one(page, ".filter"))["bottom"] <= box(page, cell)["top"] < 200
    page.back()
    assert not cell.is_displayed()


def test_controls_and_rows_agree_after_back(page, tmp_path):
    one(page, "#problems-svamp-small select").send_keys("Seq2Seq")
    one(page, "#filter").send_keys("seq2seq")
    state = """
        const view = document.querySelector("#problems-svamp-small");
        return [view.querySelector("select").value, view.querySelector("[role=status]").textContent,
            document.querySelector("#filter").value, document.querySelectorAll("tr[hidden]").length]
    """
    before = page.execute_script(state)
    page.execute_script("addEventListener('unload', () => {})")  # so that Back loads it anew
    page.get((tmp_path / "report" / "index.html").as_uri())
    untouched = page.execute_script(state)
    page.back()
    assert before != untouched and soon(page, lambda: page.execute_script(state) == before)


def test_a_filter_hides_the_tables_that_have_no_row_left(page):
    one(page, "#filter").send_keys("leap")
    assert one(page, "#page-svamp figure.table").is_displayed()
    assert not one(page, "#page-mawps figure.table").is_displayed()


def test_a_disagreement_leads_to_its_problem_and_another_export_is_refused(page, tmp_path):
    def load(name, **fields):
        problems = (
            {"id": f"0-{row}", "text": "Bo has 3.", "answer": row + 1} for row in range(120)
        )
        (tmp_path / name).write_text("\n".join(json.dumps(p | fields) for p in problems))
        one(page, "#problems-svamp-small input").send_keys(str(tmp_path / name))

    status = one(page, "#problems-svamp-small .one-problem [role=status]")
    load("own.jsonl", options=["7", "1363293"], correct="b")
    soon(page, lambda: "Bo has 3. Answer: b ) 1363293" in status.text)
    button = one(page, "#problems-svamp-small .disagreements td button")
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
    button.click()
    assert f"Problem {button.text}:" in status.text

    alert = one(page, "#problems-svamp-small [role=alert]")
    for name, fields in {"ids.jsonl": {"id": "x"}, "answers.jsonl": {"answer": -5}}.items():
        load(name, **fields)
        soon(page, lambda name=name: f"{name} does not have this table's problems" in alert.text)
        assert "Bo has 3." not in status.text


def test_on_a_phone_names_stay_in_view_and_figures_stay_legible(page):
    metrics = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    assert page.execute_script("return document.documentElement.scrollWidth") <= 375
    assert box(page, one(page, "img"))["width"] > 600
    scroller = page.find_elements("css selector", "#page-svamp .table .scroll")[1]
    page.execute_script("arguments[0].scrollLeft = 5000", scroller)
    assert scroller.get_property("scrollLeft") > 300
    assert 0 <= box(page, scroller.find_element("css selector", "td.name"))["left"] < 40


def test_a_column_with_never_in_it_sorts_by_number(tmp_path, browser):
    rows = [{"Attempts": text} for text in ("never", "9,000", "10,000", "800")]
    (tmp_path / "page.html").write_text(html_page([Page("a.md", [Table(rows)])]), "utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    one(browser, "th button").click()
    assert one(browser, "tbody").text.split() == ["10,000", "9,000", "800", "never"]
