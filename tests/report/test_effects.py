"""Effects over backbones and datasets, the seeds that they need, and the findings."""

import json
import re

import numpy as np
import pytest
from made_up import change_result, record
from matplotlib.figure import Figure
from scipy import stats

from mwpbench import MwpbenchError, compare, make_table, write_report
from mwpbench.report.cost import frontier
from mwpbench.report.effects import methods_plot
from mwpbench.results.collect import collect
from mwpbench.results.contrasts import Contrasts
from mwpbench.stats.effects import PairedSystems, seeds_to_detect, uncertainty_of_mean
from mwpbench.stats.paired import t_test

pytestmark = pytest.mark.usefixtures("plugins")

BACKBONES = ["seq2seq", "gts", "hms"]
GROUPS = np.arange(300) // 3


def simulated(random, backbones, seeds, *, gain=0.0, taste=0.3, by_backbone=None):
    """Two methods under each backbone. Problems come in threes, and seeds shift whole runs."""
    difficulty = random.normal(0, 1.5, 100)[GROUPS]
    liking = random.normal(0, taste, (2, 100))[:, GROUPS]
    if by_backbone is None:
        by_backbone = random.normal(0, taste / 3, backbones)
    pairs = []
    for own_gain in gain + by_backbone:
        skill = random.normal(0, 0.3) + difficulty + liking + [[own_gain], [0]]
        noise = random.normal(0, 0.5, (2, seeds, 300)) + random.normal(0, 0.04, (2, seeds, 1))
        pairs.append(tuple(skill[:, None] + noise > 0))
    return PairedSystems(pairs, GROUPS)


def is_significant(delta, uncertainty):
    return t_test("", delta, uncertainty).p <= 0.05


def test_the_uncertainty_equals_a_plain_reference():
    systems = simulated(np.random.default_rng(0), 5, 2, taste=1)
    table = systems.differences
    k, n = table.shape
    totals = table.reshape(k, 100, 3).sum(2)
    of_problems = totals.mean(0).var(ddof=1) * 100 / n**2
    of_backbones = table.mean(1).var(ddof=1) / k
    residuals = totals - totals.mean(0) - totals.mean(1)[:, None] + totals.mean()
    overlap = (residuals**2).sum() / ((k - 1) * 99) * 100 / (k * n**2)
    assert of_backbones > overlap
    variance = of_problems + of_backbones - overlap
    freedom = variance**2 / (of_problems**2 / 99 + of_backbones**2 / (k - 1))
    expected = stats.t.interval(0.95, freedom, table.mean(), variance**0.5)
    assert systems.uncertainty.interval(systems.delta, -1, 1) == pytest.approx(expected)


@pytest.mark.parametrize(("backbones", "seeds"), [(2, 1), (3, 1), (6, 1), (6, 3)])
@pytest.mark.parametrize("taste", [0, 0.3])
def test_equal_methods_are_seldom_told_apart(backbones, seeds, taste):
    random = np.random.default_rng(backbones)
    trials = (simulated(random, backbones, seeds, taste=taste) for _ in range(1000))
    rate = np.mean([is_significant(trial.delta, trial.uncertainty) for trial in trials])
    assert rate <= 0.05 + 2 * (0.05 * 0.95 / 1000) ** 0.5


def rate_where_whole_runs_differ(backbones):
    """The false positives of 6,000 trials, in which runs differ by 1 to 5 points."""
    random = np.random.default_rng(backbones)
    found = []
    for spread in [0.01, 0.02, 0.05] * 2000:
        skills = random.normal(0.7, spread, (backbones, 2, 1, 1))
        difficulty = random.random(1000)
        systems = PairedSystems([tuple(pair) for pair in difficulty < skills], None)
        found.append(is_significant(systems.delta, systems.uncertainty))
    return np.mean(found)


@pytest.mark.parametrize("backbones", [2, 3, 4, 5])
def test_nor_are_they_where_whole_runs_differ_more_than_problems_do(backbones):
    assert rate_where_whole_runs_differ(backbones) <= 0.05 + 2 * (0.05 * 0.95 / 6000) ** 0.5


def test_nor_are_they_over_datasets_that_share_their_backbones():
    random = np.random.default_rng(1)
    found = []
    for _ in range(600):
        shared = random.normal(0, 0.3, 5)
        trials = [simulated(random, 5, 1, by_backbone=shared) for _ in range(3)]
        uncertainty = uncertainty_of_mean([trial.uncertainty for trial in trials])
        found.append(is_significant(np.mean([trial.delta for trial in trials]), uncertainty))
    assert np.mean(found) <= 0.05 + 2 * (0.05 * 0.95 / 600) ** 0.5


@pytest.mark.parametrize("backbones", [1, 5])
def test_the_error_that_is_foretold_for_more_seeds_is_the_one_that_they_give(backbones):
    random = np.random.default_rng(2)
    pilots = (simulated(random, backbones, 3, taste=0.1) for _ in range(150))
    foretold = np.mean([pilot.uncertainty_with(12).standard_error for pilot in pilots])
    studies = (simulated(random, backbones, 12, taste=0.1) for _ in range(150))
    given = np.mean([study.uncertainty.standard_error for study in studies])
    assert foretold == pytest.approx(given, rel=0.15)


def test_a_smaller_difference_needs_more_seeds_until_none_are_enough():
    expected = simulated(np.random.default_rng(3), 1, 4).uncertainty_with
    least = expected(1000).detectable
    few, many, none = (seeds_to_detect(share * least, expected) for share in (1.5, 1.1, 0.9))
    assert 2 <= few < many and none is None
    assert expected(many).detectable <= 1.1 * least < expected(many - 1).detectable


@pytest.fixture
def gains(tmp_path):
    """LeAp's gain over ORI with one seed, by dataset and backbone."""
    found = {}
    for dataset in "svamp", "svamp-official", "math23k":
        for backbone in BACKBONES[: 2 if dataset == "svamp-official" else 3]:
            cell = {"dataset": dataset, "backbone": backbone, "seed": 0}
            gain = record(tmp_path, 0.8, method="leap", **cell).mean()
            found.setdefault(dataset, []).append(gain - record(tmp_path, 0.4, **cell).mean())
    record(tmp_path, 0.0, dataset="svamp", backbone="deduct", seed=0)  # LeAp lacks it
    record(tmp_path, 0.0, dataset="svamp", method="leap", seed=0, **{"method.alpha": 0})
    return found


def test_compare_takes_the_backbones_that_both_have_and_no_variant(gains, tmp_path, cli):
    sides = f"{tmp_path}:all+leap", f"{tmp_path}:all+ori"
    found = json.loads(cli("compare", *sides, "--dataset", "svamp", "--json")[1])
    assert found["backbones"] == BACKBONES and found["p"] < 0.05
    assert found["delta"] == pytest.approx(np.mean(gains["svamp"]))
    assert found["published"]["delta"] == pytest.approx((0.036 + 0.008 + 0.017) / 3)
    assert (
        found.keys()
        > compare(f"{tmp_path}:gts+leap", f"{tmp_path}:gts+ori", dataset="svamp").keys()
    )
    reverse = compare(f"{tmp_path}:hms+all", f"{tmp_path}:gts+all", dataset="svamp")
    assert reverse["methods"] == ["ori", "leap"]


def test_the_mean_over_datasets_counts_the_same_problems_once(gains, tmp_path):
    found = compare(f"{tmp_path}:all+leap", f"{tmp_path}:all+ori")
    counted = {own["dataset"]: own["in_mean"] for own in found["datasets"]}
    assert counted == {"math23k": True, "svamp": True, "svamp-official": False}
    assert found["delta"] == pytest.approx(np.mean([gains["svamp"], gains["math23k"]]))

    shown = f"{100 * found['delta']:+.1f}"
    table = make_table(tmp_path, kind="effects", format="csv")
    assert f"LeAp − ORI,Mean of Math23K and SVAMP,preset small,{shown}," in table.replace("'", "")
    front = (write_report(tmp_path).folder / "README.md").read_text()
    assert f"LeAp is better than ORI: {shown} (" in front.partition("## Rankings")[0]
    assert "figures/effects-methods.png" in front


@pytest.mark.parametrize(
    ("first", "options", "message"),
    [
        ("gts+leap", {}, "on both sides"),
        ("all+laep", {}, "Did you mean 'all\\+leap"),
        ("all+leap", {}, "cannot be averaged"),
        ("all+leap", {"preset": "small", "test": "paired-t"}, "default test"),
        ("all+leap", {"preset": "small", "detect": 1}, "needs two seeds"),
        ("all+leap", {"preset": "small", "detect": float("nan")}, "difference in points"),
    ],
)
def test_what_cannot_be_compared_is_refused(tmp_path, first, options, message):
    cells = {"backbone": BACKBONES[:2], "method": ["ori", "leap"], "preset": ["small", "smoke"]}
    record(tmp_path, seed=0, **cells)
    with pytest.raises(MwpbenchError, match=message):
        compare(f"{tmp_path}:{first}", f"{tmp_path}:all+ori", **options)


def test_two_presets_keep_their_names_and_a_lone_variant_answers_to_the_plain_name(tmp_path):
    for preset in "medium", "small":
        cells = {"dataset": "svamp", "backbone": BACKBONES, "train.epochs": 3}
        record(tmp_path / preset, preset=preset, seed=0, **cells)
    found = compare(tmp_path / "medium:all+ori", tmp_path / "small:all+ori")
    assert "medium" in found["first"]["title"] and "small" in found["second"]["title"]
    assert "train.epochs=3" in found["first"]["title"] and found["published"] is None


def test_the_order_of_answer_only_methods_says_which_backbones_it_rests_on(tmp_path):
    def page():
        return (write_report(tmp_path).folder / "README.md").read_text()

    record(tmp_path, 1, dataset="svamp", method=["lbf", "mapo"], backbone="gts", seed=0)
    record(tmp_path, 0, dataset="svamp", method=["lbf", "mapo"], backbone="seq2seq", seed=0)
    record(tmp_path, 0, dataset="svamp", method="reinforce", backbone="gts", seed=0)
    assert re.search(r"small, with GTS: \w+ 100.0, \w+ 100.0, REINFORCE 0.0", page())
    record(tmp_path, 0, dataset="svamp", method="reinforce", backbone="seq2seq", seed=0)
    assert re.search(r"small, with 2 backbones: \w+ 50.0, \w+ 50.0, REINFORCE 0.0", page())


def test_findings_go_by_test_data_and_by_the_mean_that_they_state(tmp_path):
    for method, skill in ("ori", 0.3), ("leap", 0.9):
        record(tmp_path, skill, dataset="math23k", backbone=BACKBONES, method=method, validate=True)
    record(tmp_path, 0.1, dataset="math23k", method="leap")
    for dataset, skills in {"svamp": (0.5, 0.5, 1), "math23k": (0.7, 0.5, 0.5)}.items():
        for backbone, skill in zip(BACKBONES, skills, strict=True):
            record(tmp_path, skill, dataset=dataset, backbone=backbone)
    front = (write_report(tmp_path).folder / "README.md").read_text()
    assert "LeAp is worse than ORI" in front and "changing the backbone: HMS" in front


def test_tuned_cells_make_one_effect_whatever_each_ones_settings(tmp_path):
    for backbone, rate in zip(BACKBONES, (0.1, 0.2, 0.3), strict=True):
        tuned = {"backbone": backbone, "tuning_trials": 8, "model.dropout": rate, "seed": 0}
        record(tmp_path, method=["ori", "leap"], **tuned)
    table = make_table(tmp_path, kind="effects", format="csv")
    assert 'LeAp (tuned) − ORI (tuned),"Toy (3 backbones, 1 seed)",preset small,' in table


def test_detect_gives_the_seeds_for_two_cells(tmp_path, cli):
    record(tmp_path, method=["ori", "leap"])
    sides = "compare", f"{tmp_path}:gts+leap", f"{tmp_path}:gts+ori", "--detect"
    needed = [json.loads(cli(*sides, points, "--json")[1])["seeds_needed"] for points in (30, 0.1)]
    assert needed[0] in (2, 3) and needed[1] is None
    assert "no number is enough" in cli(*sides, 0.1)[1]


def test_one_seed_of_a_shared_search_is_said_to_be_left_out(tmp_path):
    record(tmp_path, backbone=BACKBONES, method=["wsfl", "lbf", "mapo"], seed=0)
    notes = [
        compare(f"{tmp_path}:all+{m}", f"{tmp_path}:all+lbf")["note"] for m in ("wsfl", "mapo")
    ]
    assert ["left out" in note for note in notes] == [True, False]


@pytest.mark.parametrize("seeds", [[0], [0, 1]])
def test_a_shared_search_marks_the_mean_and_the_figure_too(tmp_path, seeds):
    cells = {"backbone": BACKBONES, "method": ["wsfl", "lbf"]}
    record(tmp_path, dataset="math23k", seed=seeds, **cells)
    record(tmp_path, dataset="svamp", **cells)
    is_marked = len(seeds) == 1
    page = (write_report(tmp_path).folder / "effects.md").read_text()
    rows = [line for line in page.splitlines() if line.startswith("| WSFL − LBF")]
    assert ["†" in row for row in rows] == [is_marked, False, is_marked]  # the last is the mean

    (picture,) = methods_plot(Contrasts.of(collect([tmp_path])))
    picture.draw(figure := Figure())
    (panel,) = figure.axes
    estimates = [label.get_text() for label in panel.child_axes[0].get_yticklabels()]
    assert ["†" in text for text in estimates] == [is_marked, False, is_marked]
    assert ("† A search" in panel.get_xlabel()) == is_marked


def test_a_test_set_has_one_ranking_and_times_keep_to_their_processor(tmp_path):
    record(tmp_path, 0.9, dataset="math23k", preset="medium")
    record(tmp_path, 0.5, dataset="math23k", method=["ori", "lbf"])
    (run,) = tmp_path.glob("runs/*medium*_s0_*")
    provenance = json.loads((run / "result.json").read_text())["provenance"]
    change_result(run, seconds={"total": 9000}, provenance=provenance | {"cpu": "Slide rule"})
    report = write_report(tmp_path)
    assert report.leaderboard[
        ["seconds_per_run", "processor"]
    ].drop_duplicates().values.tolist() == [[90, "Abacus (threads: 1)"]]
    front = (report.folder / "README.md").read_text()
    (ranking,) = re.findall(r"^\| +Rank .+?\n\n", front, re.M | re.S)
    assert ranking.index("medium") < ranking.index("small") and ranking.count("1.5 (P1)") == 3
    assert "59.4" in ranking and "five folds" in front


def test_the_frontier_has_the_cells_that_no_cheaper_one_beats():
    points = [(3, 50), (1, 20), (2, 20), (1, 10), (9, 49), (10, 51)]
    assert frontier(points) == [(1, 20), (3, 50), (10, 51)]


def test_pages_keep_their_names_as_a_report_grows_and_no_two_share_one(tmp_path):
    def names():
        return {page.name for page in write_report(tmp_path).folder.glob("cells/*")}

    record(tmp_path, seed=0)
    assert names() == {"toy-small_gts-ori.md"}
    record(tmp_path, seed=0, method="leap", preset="smoke", **{"method.alpha": 0.5})
    assert names() == {"toy-small_gts-ori.md", "toy-smoke_gts-leap-method-alpha-0-5.md"}
