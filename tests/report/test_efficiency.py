"""Measuring a search, and reporting it."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import change_result, record
from matplotlib.figure import Figure

from mwpbench import Find, MwpbenchError, SearchLog, Snapshot, write_report
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy import generate
from mwpbench.expr.parse import parse
from mwpbench.report.blocks import Picture
from mwpbench.report.search import search_blocks
from mwpbench.report.search_figures import first_progress, mean_curves
from mwpbench.results.collect import collect
from mwpbench.store.documents import write_document
from mwpbench.store.folders import run_folders
from mwpbench.tasks.search_log import measure_search

HOSTILE = "<b>4</b> | *bold* 3"
TRAIN = [
    replace(generate("train")[0], question=read_question(text, text, RAW), answer=a, equation=e)
    for text, a, e in [
        ("2 and 2", 4, parse("N0 * N1")),
        ("3 and 5", 8, parse("N0 + N1")),
        (HOSTILE, 12, parse("N0 + N1")),
        ("9 and 1", 9, None),
        ("7 and 6", 1, parse("N0 - N1")),
    ]
]
FINDS = [
    Find(example=example, expression=parse(text), attempts=attempts, seconds=attempts / 10)
    for example, text, attempts in [
        (1, "N1 + N0", 30),
        (0, "N0 + N1", 10),  # by accident
        (0, "N1 * N0", 40),
        (0, "N0 + N1", 45),  # again
        (4, "N0 + N1", 46),  # not a find at all
        (2, "N0 * N1", 50),
        (3, "N0", 70),
    ]
]


def measured(finds=FINDS):
    early = Snapshot(predictions=[None] * 2, attempts=20, seconds=2)
    log = SearchLog(attempts=100, seconds=12, finds=finds, snapshots=[early])
    return measure_search(log, TRAIN, lambda predictions: len(predictions) / 10, 0.5)


@pytest.fixture
def sweep(tmp_path):
    record(tmp_path, method=["wsfl", "lbf"])
    for folder in run_folders(tmp_path):
        search = measured(FINDS if "wsfl" in folder.path.name else FINDS[:-1])
        write_document(folder.search, search)
        change_result(folder.path, search=search.as_dict() | {"corrections": []})
    return tmp_path


def test_finds_are_checked_and_judged_against_the_gold_equations():
    search = measured().as_dict()
    assert search["finds"] == {
        "attempts": [10, 30, 40, 50, 70, 100],
        "seconds": [1, 3, 4, 5, 7, 12],
        "solved": [1, 2, 2, 3, 4, 4],
        "solved_rightly": [0, 1, 2, 2, 2, 2],
        "formulas": [1, 2, 3, 4, 5, 5],
        "judged": [1, 2, 3, 3, 3, 3],
        "right": [0, 1, 2, 2, 2, 2],
    }
    assert search["reached"] == {"50": [50, 5], "80": [70, 7]}
    assert search["tests"] == {"attempts": [20, 100], "seconds": [2, 12], "accuracy": [0.2, 0.5]}
    (case,) = search["corrections"]
    assert (case["annotation"], case["value"], case["found"]) == ("4 + 3", 7, "4 * 3")
    with pytest.raises(MwpbenchError, match="example 5 of 5"):
        measured([replace(FINDS[0], example=5)])


def test_bands_are_over_seeds_and_a_run_that_has_ended_keeps_its_value():
    ends = [(100, 0.2), (100, 0.4), (10_000, 0.8), (100, 1.0)]
    curves = [(np.array([1, end]), np.array([0, value])) for end, value in ends]
    at, seeds = mean_curves([curves[:2], curves[2:]])
    assert (at[0], at[-1]) == pytest.approx((1, 10_000))
    assert seeds[:, -1] == pytest.approx([0.3, 0.9])
    assert np.interp(100, at, seeds[1]) == pytest.approx(0.7, abs=0.01)


def test_the_curves_start_with_the_quickest_method_however_slow_the_slowest_is():
    slow = measured([replace(find, attempts=find.attempts * 10**6) for find in FINDS])
    assert first_progress([slow, measured(), measured([])], "attempts") == 10
    assert first_progress([measured([])], "seconds") == 0


def test_the_table_curves_and_cases_and_the_same_from_records_alone(sweep):
    folder = write_report(sweep).folder
    page = (folder / "toy.md").read_text()
    rows = [[cell.strip() for cell in line.split("|")] for line in page.splitlines()]
    table = {row[1].split("]")[0]: row[2:9] for row in rows if "30,000,000" in row}
    assert table == {
        "[GTS + WSFL": ["50", "5.0 (P1)", "70", "7.0 (P1)", "80.0", "40.0", "66.7"],
        "[GTS + LBF": ["50", "5.0 (P1)", "never", "never", "60.0", "40.0", "66.7"],
    }
    cases = (folder / "toy-cases.md").read_text()
    assert "bold" in cases and "<b>" not in cases and " *bold* " not in cases
    assert not any("bold" in path.read_text() for path in folder.glob("records/*.json"))
    again = write_report(folder, out=sweep / "again").folder
    (picture,) = folder.rglob("*search*")
    for path in picture, folder / "toy.md":
        assert (again / path.relative_to(folder)).read_bytes() == path.read_bytes()


def test_a_search_that_found_nothing_is_reported_and_a_damaged_record_is_named(sweep):
    first, *_ = run_folders(sweep)
    search = measured([]).as_dict()
    change_result(first.path, search=search)
    assert "never" in (write_report(sweep).folder / "toy.md").read_text()
    search["finds"]["solved"].append(1)
    change_result(first.path, search=search)
    with pytest.raises(MwpbenchError, match=r"result\.json is damaged.*`search.finds`"):
        write_report(sweep)


def test_answer_only_cells_are_tested_against_lbf_and_annotated_ones_ranked_apart(tmp_path):
    record(tmp_path, method=["ori", "wsfl", "lbf"], **{"method.pretrain": ["none", "annotations"]})
    board = write_report(tmp_path).leaderboard.set_index(["supervision", "method"])
    assert len(board) == 4 and board.loc["annotations", "rank"].tolist() == [1]
    assert board.loc[("answers", "wsfl"), "baseline"] == "gts+lbf"


def drawn_lines(out, **options):
    """The colour of each line in each search figure, by its label."""
    (board,) = collect([out])
    found = {}
    for block in search_blocks(board, **options):
        if isinstance(block, Picture):
            block.draw(figure := Figure())
            found[block.name] = {
                line.get_label(): line.get_color() for line in figure.axes[0].lines
            }
    return found


def test_a_method_keeps_its_colour_and_variants_are_drawn_only_if_asked_for(tmp_path):
    record(tmp_path, backbone=["gts", "seq2seq"], method=["wsfl", "lbf"], seed=0)
    record(tmp_path, backbone="hms", method="lbf", seed=0)
    record(tmp_path, method="lbf", seed=0, **{"method.buffer": 3})
    for folder in run_folders(tmp_path):
        change_result(folder.path, search=measured().as_dict())
    lines = drawn_lines(tmp_path, variants=False)
    assert list(lines) == [f"toy-small-search{end}" for end in ("", "-seq2seq", "-gts", "-hms")]
    assert list(lines["toy-small-search-gts"]) == ["WSFL", "LBF"]
    assert len({own["LBF"] for own in lines.values()}) == 1
    asked = drawn_lines(tmp_path, variants=True)["toy-small-search-gts"]
    assert asked["LBF method.buffer=3"] == asked["LBF"] != asked["WSFL"]
