"""ENUM's candidates: the formulas that give each training problem's answer, in one table."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mwpbaselines.inputs import SYMBOL, Array
from mwpbaselines.packing import pack, unpack
from mwpbaselines.search.enumeration import EnumerationRules, enumerate_hits
from mwpbaselines.search.parts import MAX_NUMBERS, parts_for
from mwpbaselines.search.space import SearchSpace
from mwpbaselines.search.tracker import SearchTracker
from mwpbaselines.settings.answers import EnumSettings
from mwpbench import RunContext

_PROGRESS_LINES = 10


@dataclass(frozen=True)
class Candidates:
    """A table with a row per candidate. An example's rows are adjacent, the cheapest first."""

    owners: Array  # each one's example, in rising order
    formulas: Array
    residues: Array  # equal for algebraically equal formulas
    costs: Array

    @classmethod
    def joined(cls, pieces: list["Candidates"]) -> "Candidates":
        return cls(*(np.concatenate([vars(p)[f.name] for p in pieces]) for f in fields(cls)))

    def select(self, picked: Array) -> "Candidates":
        return Candidates(*(column[picked] for column in vars(self).values()))

    def softmax(self, scores: Array) -> Array:
        """Turn scores into probabilities that sum to 1 within each example."""
        weights = np.exp(scores - scores[self.best(scores)].repeat(self._sizes))
        return weights / np.bincount(self.owners, weights)[self.owners]

    def ranks(self, scores: Array) -> Array:
        """Rank the candidates within each example by score; the best has rank 0."""
        ranks = np.empty(len(scores), np.int64)
        firsts = (np.cumsum(self._sizes) - self._sizes).repeat(self._sizes)
        ranks[np.lexsort((-scores, self.owners))] = np.arange(len(scores)) - firsts
        return ranks

    def best(self, scores: Array) -> Array:
        """Return the row of the best-scoring candidate of each example that has any."""
        return np.flatnonzero(self.ranks(scores) == 0)

    def locate(self, examples: Array) -> tuple[Array, Array]:
        """List the examples' candidates, as (position in `examples`, row in this table) columns."""
        starts, ends = (np.searchsorted(self.owners, examples, side) for side in ("left", "right"))
        rows = np.arange(len(examples)).repeat(ends - starts)
        return rows, np.arange(len(rows)) + (ends - np.cumsum(ends - starts))[rows]

    @property
    def _sizes(self) -> Array:
        sizes = np.bincount(self.owners)
        return sizes[sizes > 0]


def enumerate_all(space: SearchSpace, context: RunContext) -> dict[str, Any]:
    """Enumerate every example's `candidates`, noting `when` each ended in attempts and seconds.

    Examples with few numbers go first: they cost least, and need the same parts.
    """
    settings = EnumSettings.of(context.settings)
    workspace = context.workspace
    rules = rules_of(settings)
    tracker = SearchTracker(settings.attempts)
    counts = np.minimum(space.last_symbols - space.symbols.first_slot, MAX_NUMBERS)
    queue = space.searchable[np.argsort(counts[space.searchable], kind="stable")]
    nothing = np.zeros(0, np.int64)
    pieces = [Candidates(nothing, np.zeros((0, space.width), SYMBOL), nothing, np.zeros(0))]
    when, done = np.zeros((len(counts), 2)), 0
    if saved := workspace.resume():
        state = unpack(saved)
        pieces, when, done = [Candidates(**state["candidates"])], state["when"], state["done"]
        tracker.restore(state["ledger"])

    def so_far() -> dict[str, Any]:
        found = Candidates.joined(pieces)
        found = found.select(np.argsort(found.owners, kind="stable"))
        return {"candidates": vars(found), "when": when, "done": done, "ledger": tracker.state()}

    for example in queue[done:]:
        workspace.checkpoint(lambda: pack(so_far()))
        count, operators = int(counts[example]), space.longest[example] // 2
        parts, leaves = parts_for(space.symbols.constants, count), space.values[example]
        answer = space.answers[example]
        budget = min(settings.attempts_a_problem, tracker.attempts_left)
        own = rules._replace(tolerance=rules.tolerance + float(space.roundings[example]))
        hits, spent = enumerate_hits(parts, leaves, count, answer, operators, own, budget)
        formulas = np.zeros((len(hits.costs), space.width), SYMBOL)
        formulas[:, : 2 * operators + 1] = hits.formulas
        owners = np.full(len(formulas), example)
        pieces.append(Candidates(owners, formulas, hits.residues, hits.costs))
        tracker.attempts += spent
        when[example], done = (tracker.attempts, tracker.seconds), done + 1
        if (len(queue) - done) % -(-len(queue) // _PROGRESS_LINES) == 0:
            progress = done / len(queue)
            context.log({"enumerated": done, "attempts": tracker.attempts, "progress": progress})
    return so_far()


def rules_of(settings: EnumSettings) -> EnumerationRules:
    return EnumerationRules(
        settings.tolerance, settings.candidates, settings.margin, settings.unused_cost
    )
