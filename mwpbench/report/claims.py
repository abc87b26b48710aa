"""The page that sets the papers' claims against a report's runs."""

import math
from collections.abc import Iterator

from mwpbench.report.blocks import NOTHING, Block, Heading, Table, Text, percent, points, span
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.claims import NOT_TESTED, SEEDS_NEEDED, Evidence, gather, verdict
from mwpbench.results.claims_at_hand import UNDECIDED, ClaimAtHand, claim_at_hand
from mwpbench.results.papers import MEASURES, Claim, Paper, Term
from mwpbench.settings import as_overrides

_INTRODUCTION = (
    "Each claim gets two verdicts. The first is under its paper's own settings. That needs runs "
    f"with the paper's dataset, backbones, settings and metric, {SEEDS_NEEDED} seeds and no "
    "substitute. The claim then holds if, with each backbone, the interval of the difference lies "
    "where the claim says, and fails if one lies wholly outside.",
    "The second verdict is for the runs at hand, and says nothing about the paper's settings. It "
    "reads the 95% interval of the mean over backbones, which is not corrected for the number of "
    "claims. A claim is supported if that interval lies where it says, and contradicted if it lies "
    "wholly outside. Unless it is contradicted, an interval that ends below the paper's own "
    "difference makes it smaller than published. Differences are in points.",
)


def claims_page(boards: list[Board], papers: list[Paper]) -> list[Block]:
    """A section for each paper that these boards bear on; nothing if there is none."""
    blocks: list[Block] = []
    for paper in papers:
        found = [(claim, gather(paper, claim, boards)) for claim in paper.claims]
        if any(evidence for _, evidence in found):
            blocks += [Heading(paper.title, 2), f"Its own settings are the preset {paper.preset}."]
            blocks += (block for entry in found for block in _section(*entry))
    return [Heading("The papers' claims", 1), *_INTRODUCTION, *blocks] if blocks else []


def _section(claim: Claim, evidence: list[Evidence]) -> Iterator[Block]:
    yield Heading(claim.text)
    at_hand = claim_at_hand(claim, evidence)
    sentences = [_sentence(found) for found in at_hand] or ["No runs at hand bear on it."]
    yield _under_own_settings(claim, evidence), *sentences
    if evidence:
        yield Table([_row(found) for found in at_hand], notes=[_definition(claim, evidence[0])])
    if tests := [_test_row(claim, entry) for entry in evidence if entry.interval]:
        notes = ["Intervals have Bonferroni's correction over the claim's backbones."]
        yield Table(tests, "Tests under the paper's settings", notes)


def _under_own_settings(claim: Claim, evidence: list[Evidence]) -> str:
    datasets: dict[str, list[str]] = {}
    for dataset in claim.where:
        datasets.setdefault(verdict(claim, dataset, evidence), []).append(dataset)
    words = "; ".join(f"{said} on {', '.join(names)}" for said, names in datasets.items())
    return Text(f"Under the paper's settings: {words}.", bold={*datasets} != {NOT_TESTED})


def _sentence(found: ClaimAtHand) -> str:
    """The verdict for the runs at hand, with their scope."""
    sentence = f"On {found.board.title} ({found.breadth}): {found.verdict}"
    if found.verdict == UNDECIDED:
        sentence += f". {_what_would_decide(found)}"
    return f"{sentence}."


def _what_would_decide(found: ClaimAtHand) -> str:
    if not found.interval:
        return "It takes two seeds, or two backbones, to have an interval"
    if not found.noise.with_seeds:
        return "These runs do not show how many seeds would decide it"
    condition = f"If the difference is as {'published' if found.expects_published else 'measured'}"
    if found.seeds_needed is None:
        return f"{condition}, no number of seeds would decide it with these problems and backbones"
    return f"{condition}, {found.seeds_needed} seeds would decide it 80% of the time"


def _row(found: ClaimAtHand) -> dict[str, str]:
    first, second = found.values
    return {
        "Runs at hand": found.board.title,
        "A": percent(first),
        "B": percent(second),
        _formula(found.claim): points(found.difference),
        "95% CI": span(found.interval),
        "Published": points(found.published),
        "Why they do not test the paper's settings": _obstacles(found.evidence) or NOTHING,
    }


def _test_row(claim: Claim, test: Evidence) -> dict[str, str]:
    first, second = test.values
    titles = test.cells[0].info.titles
    return {
        "Dataset": titles.dataset,
        "Backbone": titles.backbone,
        "A": percent(first),
        "B": percent(second),
        _formula(claim): points(first - claim.times * second),
        "Interval": span(test.interval),
        "Outcome": test.outcome,
    }


def _definition(claim: Claim, example: Evidence) -> str:
    bounds = f"above {claim.above:g}"
    if math.isfinite(claim.below):
        bounds += f" and below {claim.below:g}"
    first, second = map(_described, (claim.first, claim.second), example.cells)
    return f"A is {first}, and B {second}. The claim is that {_formula(claim)} is {bounds}."


def _obstacles(entries: list[Evidence]) -> str:
    return "; ".join(dict.fromkeys(why for entry in entries for why in entry.obstacles))


def _formula(claim: Claim) -> str:
    return "A − B" if claim.times == 1 else f"A − {claim.times:g} B"


def _described(term: Term, cell: CellRuns) -> str:
    method = cell.info.titles.method
    if term.settings:
        method += f" with {as_overrides(term.settings)}"
    words = term.about or MEASURES[term.measure]
    return words.replace("{}", method)
