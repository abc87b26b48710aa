"""Departures from the papers, and the verdicts on their claims."""

import json

import made_up
import numpy as np
import pytest
from made_up import record
from msgspec.structs import replace
from scipy import stats

from mwpbench import MwpbenchError, estimate_sweep, write_report
from mwpbench.api.extensions import check_names, load_papers
from mwpbench.config.cell import Cell
from mwpbench.config.components import CELL_AXES, load_component
from mwpbench.results.claims import gather, verdict
from mwpbench.results.claims_at_hand import claim_at_hand
from mwpbench.results.collect import collect
from mwpbench.stats.variance import unpaired_uncertainty
from mwpbench.tasks.plan import plan

PAPERS = {paper.preset: paper for paper in load_papers()}
WSFL = PAPERS["wsfl-paper"]
BEATS_LBF = next(c for c in WSFL.claims if (c.first.measure, c.second.method) == ("score", "lbf"))
OWN = {"preset": "wsfl-paper", "dataset": "math23k-cv"}


def decided(out, claim=BEATS_LBF, dataset="math23k-cv", paper=WSFL):
    evidence = gather(paper, claim, collect([out]))
    return verdict(claim, dataset, evidence), [why for e in evidence for why in e.obstacles]


@pytest.mark.parametrize(("skill", "said"), [(0.7, "holds"), (0.3, "fails"), (0.5, "inconclusive")])
def test_the_papers_own_runs_settle_a_claim(tmp_path, skill, said):
    record(tmp_path, skill, method="wsfl", **OWN)
    record(tmp_path, 0.5, method="lbf", **OWN)
    assert decided(tmp_path) == (said, [])
    page = (write_report(tmp_path).folder / "claims.md").read_text()
    assert f"**Under the paper's settings: {said} on math23k-cv.**" in page


@pytest.mark.parametrize(
    ("changed", "obstacles"),
    [
        ({"seed": [0, 1]}, ["fewer than 3 seeds"]),
        ({"preset": "paper"}, ["the preset paper"]),
        ({"dataset": "math23k"}, ["another dataset"]),
        ({"backbone": "seq2seq"}, ["another backbone"]),
        ({"fold": [0, 1]}, []),
        ({"validate": True}, []),
        ({"train.epochs": 5}, []),
        ({"method.attempts": 5}, []),
    ],
)
def test_no_other_run_does(tmp_path, changed, obstacles):
    for method, skill in ("wsfl", 0.1), ("lbf", 0.9):
        record(tmp_path, skill, method=method, **OWN | changed)
    assert decided(tmp_path) == ("not tested", obstacles)


@pytest.mark.parametrize(
    ("part", "facts", "why"),
    [
        ("run", {"departures": {"method.updates": [5, 500]}}, "another method.updates"),
        ("provenance", {"substitutes": {"parser": "none"}}, "a substitute parser"),
    ],
)
def test_nor_do_runs_that_were_made_otherwise(tmp_path, part, facts, why):
    for method, skill in ("wsfl", 0.1), ("lbf", 0.9):
        record(tmp_path, skill, method=method, **OWN)
    for path in tmp_path.glob("runs/*/result.json"):
        result = json.loads(path.read_text())
        result[part] |= facts
        path.write_text(json.dumps(result))
    assert decided(tmp_path) == ("not tested", [why])


def test_a_claim_needs_every_backbone_to_hold_and_one_to_fail(tmp_path):
    paper = PAPERS["leap-paper"]
    claim = next(c for c in paper.claims if c.first.settings and c.second.method == "ori")
    own = {"preset": "leap-paper", "dataset": "mawps-1921"}

    def after(out, backbone, skill):
        record(out, 0.5, backbone=backbone, **own)
        record(out, skill, backbone=backbone, method="leap", **own, **claim.first.settings)
        return decided(out, claim, "mawps-1921", paper)[0]

    said = [after(tmp_path / "all", name, 0.8) for name in claim.where["mawps-1921"]]
    assert said == ["not tested", "not tested", "holds"]
    assert after(tmp_path / "one", "gts", 0.2) == "fails"


def test_the_unpaired_interval_is_welchs():
    one, other = np.random.default_rng(0).random((2, 5)) * [[1], [0.2]]
    ours = unpaired_uncertainty([one, other[:3]], 0).interval(one.mean() - other[:3].mean(), -9, 9)
    welch = stats.ttest_ind(one, other[:3], equal_var=False).confidence_interval()
    assert ours == pytest.approx(tuple(welch))


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_a_papers_grid_has_all_that_its_claims_need_and_every_case_applies(paper):
    check_names(paper)
    specs = plan(paper.preset, {"seed": 0, "fold": 0})
    planned = [(spec.cell.names, spec.settings) for spec in specs]
    for claim in paper.claims:
        cells = [(dataset, name) for dataset, names in claim.where.items() for name in names]
        for term in claim.first, claim.second:
            for dataset, backbone in cells:
                cell = Cell.named(dataset, paper.preset, backbone, term.method)
                assert term.settings.keys() <= cell.defaults.keys()
                assert (cell.names, cell.settings(term.settings)) in planned
    for case in load_component("preset", paper.preset).cases:
        changes = {key: value for key, value in case.items() if key not in CELL_AXES}
        assert any(changes.items() <= settings.items() for _, settings in planned), case


def test_a_papers_preset_changes_only_what_it_names():
    common, own = (Cell.named("math23k", name, "gts", "lbf") for name in ("paper", "wsfl-paper"))
    assert own.defaults == common.defaults | {"method.power": True}


def test_every_methods_departures_are_labelled_from_the_configs(tmp_path):
    record(tmp_path, dataset="math23k-cv", method=["ori", "lbf", "enum"], preset="small", fold=0)
    record(tmp_path, dataset="math23k-cv", method="lbf", preset=["paper", "wsfl-paper"], fold=0)
    report = write_report(tmp_path)
    rows = report.leaderboard.set_index(["preset", "method"])
    found = rows["departures"].to_dict()
    assert "method.buffer=1 (0)" in found.pop(("small", "lbf"))
    assert found.pop(("paper", "lbf")) == "method.power=false (true)" and not any(found.values())
    assert "own settings" in rows["published_differs"]["paper", "lbf"]
    assert rows["published_differs"]["wsfl-paper", "lbf"] == "it is for all folds"
    assert report.text.count("Not at their papers' own settings: LBF.") == 2
    assert "method.buffer=1 (0)" in (report.folder / "math23k-cv.md").read_text()


@pytest.fixture
def state_claim(tmp_path, monkeypatch):
    """Install a plug-in whose paper, titled T, makes one claim, which is given as YAML."""

    def state(claim):
        (tmp_path / "claims").mkdir()
        paper = f"{{title: T, preset: paper, claims: [{claim}]}}"
        (tmp_path / "claims" / "mine.yaml").write_text(paper)
        monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))

    return state


def test_a_mistake_in_a_plugins_claims_is_named(state_claim):
    state_claim("{txet: a}")
    with pytest.raises(MwpbenchError, match=r"mine\.yaml: .*txet.*claims\[0\]"):
        load_papers()


def test_a_bound_that_yaml_reads_as_text_is_a_number(state_claim):
    claim = "{text: a, first: {method: leap}, second: {method: ori}, where: {}, above: 1e-1}"
    state_claim(claim)
    assert [paper.claims[0].above for paper in load_papers() if paper.title == "T"] == [0.1]


def test_a_misspelt_name_in_a_claim_is_refused(state_claim):
    claim = "{text: a, first: {method: laep}, second: {method: ori}, where: {}}"
    state_claim(claim)
    with pytest.raises(MwpbenchError, match=r"mine\.yaml: unknown method 'laep'.*leap"):
        load_papers()


LEAP = PAPERS["leap-paper"]
PUBLISHED_GAIN = 0.036  # of LeAp with Seq2Seq on SVAMP


def at_hand(out):
    claim = LEAP.claims[0]
    (found,) = claim_at_hand(claim, gather(LEAP, claim, collect([out])))
    return found


@pytest.mark.parametrize(
    ("gain", "problems", "said"),
    [
        (0.2, 120, "supported"),
        (-0.2, 1000, "contradicted"),
        (0, 20, "undecided"),
        (0, 8000, "smaller than published"),
    ],
)
def test_the_runs_at_hand_get_a_verdict_of_their_own(tmp_path, monkeypatch, gain, problems, said):
    monkeypatch.setattr(made_up, "PROBLEMS", problems)
    monkeypatch.setattr(made_up, "FACTS", {})
    cell = {"dataset": "svamp", "backbone": "seq2seq"}
    record(tmp_path, 0.5, **cell)
    record(tmp_path, 0.5 + gain, method="leap", **cell)
    found = at_hand(tmp_path)
    assert (found.verdict, found.published) == (said, pytest.approx(PUBLISHED_GAIN))
    page = (write_report(tmp_path).folder / "claims.md").read_text()
    assert f"On SVAMP, preset small (Seq2Seq, 3 seeds): {said}." in page
    assert "**Under the paper" not in page


def test_a_further_backbone_on_a_related_dataset_keeps_the_published_difference(tmp_path):
    """LeAp's paper has Multi-E/D on Math23K alone."""
    backbones = ["seq2seq", "gts", "multi-ed"]
    record(tmp_path, 0.5, dataset="mawps", backbone=backbones, method=["ori", "leap"], seed=0)
    found = at_hand(tmp_path)
    assert found.breadth == "2 backbones, 1 seed"
    assert found.published == pytest.approx((80.3 - 79.7 + 83.4 - 82.6) / 200)


def test_that_verdict_is_over_the_papers_backbones_and_one_seed_is_enough(tmp_path):
    backbones = ["seq2seq", "gts", "hms", "deduct"]
    record(tmp_path, 0.3, dataset="svamp", backbone=backbones, seed=0)
    record(tmp_path, 0.8, dataset="svamp", backbone=backbones, method="leap", seed=0)
    found = at_hand(tmp_path)
    assert (found.verdict, found.breadth) == ("supported", "3 backbones, 1 seed")


def claim_named(text):
    return next(claim for claim in WSFL.claims if claim.text == text)


def with_measure(claim, measure):
    """The claim with this measure on both sides. Made-up runs have no policy."""
    first, second = (replace(term, measure=measure) for term in (claim.first, claim.second))
    return replace(claim, first=first, second=second)


def test_a_claim_about_annotations_is_not_measured_on_runs_without_them(tmp_path):
    claim = with_measure(claim_named("With annotations, WSFL's policy beats REINFORCE."), "score")
    cells = {"dataset": "mathqa", "backbone": "seq2seq", "method": ["wsfl", "reinforce"]}
    record(tmp_path, **cells)
    assert gather(WSFL, claim, collect([tmp_path])) == []

    record(tmp_path, **cells, **{"method.pretrain": "annotations"})
    (evidence,) = gather(WSFL, claim, collect([tmp_path]))
    assert [cell.info.supervision for cell in evidence.cells] == ["annotations", "annotations"]


@pytest.mark.usefixtures("all_at_hand")
def test_the_full_grid_promises_no_claim_about_annotations(tmp_path):
    ahead = estimate_sweep("full", {"preset": "small", "seed": 0}, out=tmp_path).claims
    assert ahead and not [claim for claim in ahead if "annotations" in claim["claim"]]


def test_a_terms_setting_may_be_the_default_of_a_cell(tmp_path):
    claim = with_measure(claim_named("Its weight β matters little."), "score")
    assert Cell.named("svamp", "small", "gts", "wsfl").defaults["method.beta"] == 0.5
    record(tmp_path, dataset="svamp", method="wsfl")
    record(tmp_path, dataset="svamp", method="wsfl", **{"method.beta": 2})
    (evidence,) = gather(WSFL, claim, collect([tmp_path]))
    assert [cell.settings["method.beta"] for cell in evidence.cells] == [0.5, 2]


@pytest.mark.usefixtures("all_at_hand")
def test_one_cell_is_not_both_sides_of_a_claim_about_a_setting(tmp_path, state_claim):
    """On SVAMP, β is 0.5 by default."""
    sides = "first: {method: wsfl}, second: {method: wsfl, settings: {method.beta: 0.5}}"
    state_claim(f"{{text: Mine, {sides}, where: {{svamp: [gts]}}}}")
    (paper,) = (paper for paper in load_papers() if paper.title == "T")
    cell, out = {"dataset": "svamp", "method": "wsfl"}, tmp_path / "out"

    def is_measured():
        ahead = estimate_sweep(None, cell, out=out).claims
        promised = any(claim["claim"] == "Mine" for claim in ahead)
        return promised, bool(gather(paper, paper.claims[0], collect([out])))

    record(out, **cell)
    assert is_measured() == (False, False)
    record(out, **cell, **{"method.beta": 1})  # the value in WSFL's paper
    assert is_measured() == (True, True)
