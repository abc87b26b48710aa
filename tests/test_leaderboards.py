"""The committed pages must be what the committed records give."""

import csv
import re
import shutil
import subprocess
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pytest
from PIL import Image

from mwpbench import plan_sweep, write_report
from mwpbench.results.collect import collect
from mwpbench.stats.choice import Side, run_test
from mwpbench.stats.effects import PairedSystems
from mwpbench.stats.paired import compare, t_test

LEADERBOARDS = Path(__file__).parents[1] / "leaderboards"
EIGHT_SEEDS = LEADERBOARDS.parent / "benchmarks" / "seeds.json"
FIRST_RELEASE = "33e0e5f010ab"
STALE = "is stale: run scripts/leaderboards"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboards")
    shutil.copytree(LEADERBOARDS / "records", folder / "records")
    write_report(folder, out=folder)
    (folder / "index.html").unlink()  # too large to commit
    index = (folder / "README.md").read_text("utf-8")
    (folder / "README.md").write_text(re.sub(r".*\]\(index\.html\)\n", "", index), "utf-8")
    return folder


@pytest.fixture(scope="module")
def boards():
    return collect([LEADERBOARDS])


def names(folder):
    files = {*folder.glob("*.*"), *folder.glob("*/*.*")} - {*folder.glob("*-cases.md")}
    return sorted(str(file.relative_to(folder)) for file in files if file.suffix != ".yaml")


def words(file):
    """Without a float's last digits, which change with the processor."""
    return re.sub(r"\d\.\d{10,}", lambda long: f"{float(long[0]):.9f}", file.read_text("utf-8"))


def test_the_pages_are_not_stale(fresh):
    assert names(LEADERBOARDS) == names(fresh), f"the list of files {STALE}"
    for name in names(fresh):
        if not name.endswith(".png"):
            assert words(LEADERBOARDS / name) == words(fresh / name), f"{name} {STALE}"


def test_the_figures_are_not_stale(fresh):
    figures = sorted(fresh.glob("figures/*.png"))
    assert figures
    for file in figures:
        with Image.open(file) as new, Image.open(LEADERBOARDS / "figures" / file.name) as old:
            if new.info["Software"] != old.info["Software"]:
                pytest.skip(f"they were drawn by another version: {old.info['Software']}")
            assert new.size == old.size, f"{file.name} {STALE}"
            changed = abs(np.asarray(new, int) - np.asarray(old, int)).max(-1) > 32
            assert changed.sum() < 20, f"{file.name} {STALE}"


def test_the_readmes_table_is_the_leaderboards():
    readme = (LEADERBOARDS.parent / "README.md").read_text("utf-8")
    table = re.search(r"^\| Backbone \|.+?\n\n", readme, re.M | re.S)[0].lower()
    (_, *methods), _, *rows = (re.findall(r"[^|\s]+", line) for line in table.strip().splitlines())
    shown = {
        (backbone.replace("/", "").removesuffix("reasoner"), method): score
        for backbone, *scores in rows
        for method, score in zip(methods, scores, strict=True)
    }
    lines = (LEADERBOARDS / "leaderboard.csv").read_text("utf-8").splitlines()
    assert shown == {
        (row["backbone"], row["method"]): f"{100 * float(row['value']):.1f}"
        for row in csv.DictReader(lines)
        if (row["dataset"], row["metric"], row["variant"]) == ("svamp", "answer_accuracy", "")
    }


def test_every_record_is_of_a_run_that_todays_code_would_repeat_or_is_labelled(boards):
    """Runs on another training file than the pinned one are left out, as it is not at hand."""
    planned = {run["id"] for run in plan_sweep(LEADERBOARDS / "grid.yaml", {"parser": "spacy"})}
    cells = (cell for board in boards for cell in board.cells.values())
    current = (c for c in cells if not c.info.train_file and "method.version" not in c.label)
    runs = (record.run for cell in current for record in cell.records.values())
    recorded = {run.evaluation.run if run.evaluation else run.id for run in runs}
    assert recorded and recorded <= planned


def test_every_record_names_a_commit_of_this_history(boards):
    """Changed code is marked `-dirty`, and a rebase or squash drops the commit that was named."""
    cells = (cell for board in boards for cell in board.cells.values())
    commits = {result.made_with.commit for cell in cells for result in cell.results}
    assert commits and not [commit for commit in commits if not commit or "dirty" in commit]
    log = subprocess.run(
        ["git", "rev-list", "HEAD"], cwd=LEADERBOARDS, capture_output=True, text=True, check=False
    )
    history = {commit[:12] for commit in log.stdout.split()}
    if FIRST_RELEASE not in history:
        pytest.skip("this is a shallow clone, or a copy without its history")
    assert commits <= history


def test_a_cell_seldom_gets_a_star_against_its_own_other_seeds(boards):
    """The share of false stars over random splits of each cell's seeds into two equal sides."""
    by_size, random = defaultdict(list), Random(0)
    # Collected apart, or a run in both would stand in for the other's.
    for board in *boards, *collect([EIGHT_SEEDS]):
        for cell in board.cells.values():
            whole = Side(cell.outcomes(board.info.metric), cell.seeds)
            groups = board.groups(cell.folds)
            for size in range(1, min(4, len(cell.seeds) // 2) + 1):
                for drawn in {tuple(random.sample(cell.seeds, 2 * size)) for _ in range(300)}:
                    sides = whole.of_seeds(drawn[:size]), whole.of_seeds(drawn[size:])
                    result = run_test("auto", *sides, groups, None)
                    by_size[size].append(bool(result and result.p <= 0.05))
    assert sorted(by_size) == [1, 2, 3, 4] and not any(by_size[1])
    assert all(np.mean(stars) <= 0.05 for stars in by_size.values())


def test_a_method_seldom_has_an_effect_against_its_own_other_seeds(boards):
    """Each backbone gives each side one of its seeds at random."""
    (board,) = (board for board in boards if board.stem == "svamp-small")
    by_method = defaultdict(list)
    for cell in board.default_cells:
        by_method[cell.method].append(cell.outcomes(board.info.metric))
    random = np.random.default_rng(0)
    found = []
    for cells in [*by_method.values()] * 100:
        pairs = [tuple(random.permutation(outcomes)[:2, None]) for outcomes in cells]
        systems = PairedSystems(pairs, board.groups([0]))
        found.append(t_test("", systems.delta, systems.uncertainty).p <= 0.05)
    assert len(found) >= 700 and 0 < np.mean(found) <= 0.05


def test_the_readmes_effects_are_the_leaderboards():
    page = (LEADERBOARDS / "effects.md").read_text("utf-8").replace("*", "")
    shown = re.sub(r"([-+][\d.]+) \| +(\S+ to \S+)", r"\1 (\2)", page)
    readme = " ".join((LEADERBOARDS.parent / "README.md").read_text("utf-8").split())
    effects = re.findall(r"[-+][\d.]+ \([-+][\d.]+ to [-+][\d.]+\)", readme.replace("−", "-"))
    assert effects and all(effect in shown for effect in effects)


def test_every_table_is_in_order_and_its_differences_are_those_of_its_scores():
    checked = 0
    pages = [page for page in LEADERBOARDS.glob("*.md") if page.name != "README.md"]
    for table in re.findall(r"^\| +Rank .+?\n\n", "".join(map(Path.read_text, pages)), re.M | re.S):
        plain = re.sub(r"\]\(.*?\)|[\[*\\]", "", table).strip().splitlines()
        header, _, *cells = ([cell.strip() for cell in line.split("|")] for line in plain)
        rows = [dict(zip(header, row, strict=True)) for row in cells]
        scores = {row["Solver"]: float(row["Score"]) for row in rows if row["Rank"] != "–"}
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        for row in (row for row in rows if row.get("Baseline", "–") != "–"):
            assert float(row["Δ"]) == pytest.approx(scores[row["Solver"]] - scores[row["Baseline"]])
            checked += 1
    assert checked > 40


def test_the_table_of_false_stars_is_what_the_eight_seeds_give():
    page = (LEADERBOARDS.parent / "docs" / "statistics.md").read_text("utf-8")
    rows = re.findall(r"^\| (\d)[^|]*\| (\d+) \| (\S+%) \| (\S+%) \|$", page, re.M)
    assert [size for size, *_ in rows] == ["1", "2", "3", "4"]
    (board,) = collect([EIGHT_SEEDS])
    cells = {cell.method: cell for cell in board.cells.values()}
    for size, count, *rates in rows:
        for method, rate in zip(["ori", "reinforce"], rates, strict=True):
            cell = cells[method]
            outcomes, groups = cell.outcomes(board.info.metric), board.groups(cell.folds)
            sides = combinations(range(len(outcomes)), int(size))
            stars = [
                compare(outcomes[[*one]], outcomes[[*two]], groups).p <= 0.05
                for one, two in combinations(sides, 2)
                if not {*one} & {*two}
            ]
            assert (len(stars), f"{np.mean(stars):.1%}") == (int(count), rate)
