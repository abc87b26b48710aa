"""The page that sets the papers' claims against a report's runs."""

import math
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean

from mwpbench.report.blocks import Block, Heading, Table, Text, percent, shown_difference
from mwpbench.report.tables import page_stem
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.claims import NOT_TESTED, SEEDS_NEEDED, Evidence, gather, verdict
from mwpbench.results.papers import MEASURES, Claim, Paper, Term
from mwpbench.settings import as_typed

_INTRODUCTION = (
    "A claim is tested only by runs with its paper's dataset, backbone, settings and metric, with "
    f"{SEEDS_NEEDED} seeds and no substitute. It holds on a dataset if, with each backbone, "
    "the 95% interval of the difference lies where the claim says, and fails if one lies wholly "
    "outside. Intervals are corrected for the number of backbones. Other runs are related "
    "evidence, which neither confirms nor refutes a paper. Figures are in percent."
)


def claims_page(boards: list[Board], papers: list[Paper]) -> list[Block]:
    """A section for each paper that these boards bear on; nothing if there is none."""
    blocks: list[Block] = []
    for paper in papers:
        found = [(claim, gather(paper, claim, boards)) for claim in paper.claims]
        if any(evidence for _, evidence in found):
            blocks += [Heading(paper.title, 2), _verdicts(paper, found)]
            blocks += (block for entry in found for block in _section(*entry))
    return [Heading("The papers' claims", 1), _INTRODUCTION, *blocks] if blocks else []


def _verdicts(paper: Paper, found: list[tuple[Claim, list[Evidence]]]) -> Table:
    rows = []
    for claim, evidence in found:
        datasets: dict[str, list[str]] = {}
        for dataset in claim.where:
            datasets.setdefault(verdict(claim, dataset, evidence), []).append(dataset)
        words = "; ".join(f"{said} on {', '.join(names)}" for said, names in datasets.items())
        rows.append({"Claim": claim.text, "Verdict": Text(words, bold={*datasets} != {NOT_TESTED})})
    return Table(rows, notes=[f"Its own settings are the preset {paper.preset}."])


def _section(claim: Claim, evidence: list[Evidence]) -> Iterator[Block]:
    if not evidence:
        return
    yield Heading(claim.text)
    bounds = f"above {claim.above:g}"
    if math.isfinite(claim.below):
        bounds += f" and below {claim.below:g}"
    first, second = map(_described, (claim.first, claim.second), evidence[0].cells)
    terms = f"A is {first}, and B {second}"
    yield f"{terms}. {_formula(claim)} should be {bounds}."
    tests = [
        _row(claim, [test])
        | {"Interval": " to ".join(f"{100 * end:+.1f}" for end in test.interval)}
        | {"Outcome": test.outcome}
        for test in evidence
        if test.interval
    ]
    untested = groupby((entry for entry in evidence if entry.obstacles), key=lambda e: e.board)
    related = [
        _row(claim, group) | {"No test, as it has": _obstacles(group)}
        for group in (list(entries) for _, entries in untested)
    ]
    tables = {"Tests": tests, "Related evidence": related}
    yield from (Table(rows, title) for title, rows in tables.items() if rows)


def _row(claim: Claim, entries: list[Evidence]) -> dict[str, str]:
    """One board's evidence: the means over its backbones, and the range of their differences."""
    info = entries[0].cells[0].info
    shown = (shown_difference(e.values[0], claim.times * e.values[1]) for e in entries)
    sizes = sorted(shown, key=float)
    return {
        "Dataset": Text(info.titles.dataset, f"{page_stem(info.dataset)}.md"),
        "Backbone": f"mean of {len(entries)}" if entries[1:] else info.titles.backbone,
        "A": percent(fmean(entry.values[0] for entry in entries)),
        "B": percent(fmean(entry.values[1] for entry in entries)),
        _formula(claim): " to ".join(dict.fromkeys([sizes[0], sizes[-1]])),
    }


def _obstacles(entries: list[Evidence]) -> str:
    """The reasons that all these entries have, or failing that those that any has."""
    every = list(dict.fromkeys(why for entry in entries for why in entry.obstacles))
    return "; ".join([why for why in every if all(why in e.obstacles for e in entries)] or every)


def _formula(claim: Claim) -> str:
    return "A − B" if claim.times == 1 else f"A − {claim.times:g} B"


def _described(term: Term, cell: CellRuns) -> str:
    changes = (f" with {key}={as_typed(value)}" for key, value in term.settings.items())
    words = term.about or MEASURES[term.measure]
    return words.replace("{}", cell.info.titles.method + "".join(changes))
