"""The committed pages must be what the committed records give."""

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


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_no_latex_table_runs_off_its_page(tmp_path):
    shutil.copy(LEADERBOARDS / "leaderboard.tex", tmp_path)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "leaderboard.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(r"Overfull .* in alignment.*", done.stdout)


def test_no_run_was_made_without_its_parser(boards):
    results = [r for board in boards for cell in board.cells.values() for r in cell.results]
    assert any(result.made_with.parser for result in results)
    assert [result.run.id for result in results if "parser" in result.made_with.substitutes] == []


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


def test_every_record_is_of_a_run_that_todays_code_would_repeat_or_is_labelled(boards):
    """Runs on another training file than the pinned one are left out, as it is not at hand."""
    planned = {run["id"] for run in plan_sweep(LEADERBOARDS / "grid.yaml", {"parser": "spacy"})}
    cells = (cell for board in boards for cell in board.cells.values())
    current = (c for c in cells if not c.info.train_file and "method.version" not in c.label)
    runs = (record.run for cell in current for record in cell.records.values())
    recorded = {run.evaluation.run if run.evaluation else run.id for run in runs}
    assert recorded and recorded <= planned


def test_every_record_is_of_committed_and_sealed_code(boards):
    """Its id says which code made it, so its commit need not outlive a rebase."""
    results = [r for board in boards for cell in board.cells.values() for r in cell.results]
    ours = [result for result in results if result.run.kind != "external"]
    assert ours and not [r.run.id for r in ours if r.run.code or "dirty" in str(r.made_with.commit)]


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
        if len(cell.seeds) > 1:
            by_method[cell.method].append(cell.outcomes(board.info.metric))
    random = np.random.default_rng(0)
    found = []
    for cells in [*by_method.values()] * 100:
        pairs = [tuple(random.permutation(outcomes)[:2, None]) for outcomes in cells]
        systems = PairedSystems(pairs, board.groups([0]))
        found.append(t_test("", systems.delta, systems.uncertainty).p <= 0.05)
    assert len(found) >= 700 and 0 < np.mean(found) <= 0.05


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


def test_one_seed_a_side_would_give_an_unstable_method_stars_against_itself():
    """Which is why one seed gets no test."""
    (board,) = collect([EIGHT_SEEDS])
    (cell,) = (cell for cell in board.cells.values() if cell.method == "reinforce")
    outcomes, groups = cell.outcomes(board.info.metric), board.groups(cell.folds)
    pairs = combinations(outcomes[:, None], 2)
    assert np.mean([compare(one, other, groups).p <= 0.05 for one, other in pairs]) == 0.75
