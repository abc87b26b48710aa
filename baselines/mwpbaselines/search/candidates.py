"""ENUM's candidates: the hits of all the training problems, in one table."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mwpbaselines.inputs import SYMBOL, Array
from mwpbaselines.packing import pack, unpack
from mwpbaselines.search.enumeration import Rules, enumerate_hits
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.search.parts import MAX_NUMBERS, parts_for
from mwpbaselines.search.space import Space
from mwpbench import RunContext

_PROGRESS_LINES = 10


@dataclass(frozen=True)
class Candidates:
    """Each array has an entry a candidate. Those of one example stand together, cheapest first."""

    owners: Array  # rising
    formulas: Array
    residues: Array
    costs: Array

    @classmethod
    def joined(cls, pieces: list["Candidates"]) -> "Candidates":
        return cls(*(np.concatenate([vars(p)[f.name] for p in pieces]) for f in fields(cls)))

    def select(self, picked: Array) -> "Candidates":
        return Candidates(*(column[picked] for column in vars(self).values()))

    def shares(self, scores: Array) -> Array:
        """A softmax within each example."""
        weights = np.exp(scores - scores[self.best(scores)].repeat(self._sizes))
        return weights / np.bincount(self.owners, weights)[self.owners]

    def ranks(self, scores: Array) -> Array:
        """From 0, within each example."""
        ranks = np.empty(len(scores), np.int64)
        firsts = (np.cumsum(self._sizes) - self._sizes).repeat(self._sizes)
        ranks[np.lexsort((-scores, self.owners))] = np.arange(len(scores)) - firsts
        return ranks

    def best(self, scores: Array) -> Array:
        """Where the best is, for each example that has any."""
        return np.flatnonzero(self.ranks(scores) == 0)

    def of(self, examples: Array) -> tuple[Array, Array]:
        """For each candidate of these examples: which of them it belongs to, and where it is."""
        starts, ends = (np.searchsorted(self.owners, examples, side) for side in ("left", "right"))
        rows = np.arange(len(examples)).repeat(ends - starts)
        return rows, np.arange(len(rows)) + (ends - np.cumsum(ends - starts))[rows]

    @property
    def _sizes(self) -> Array:
        sizes = np.bincount(self.owners)
        return sizes[sizes > 0]


def enumerate_all(space: Space, context: RunContext) -> dict[str, Any]:
    """The `candidates`, and `when` each example's search ended, in attempts and seconds.

    Examples with few numbers go first: they cost least, and need the same parts.
    """
    settings, workspace = context.settings, context.workspace
    rules, ledger = rules_of(settings), Ledger(settings["method.attempts"])
    counts = np.minimum(space.last_symbols - space.symbols.first_slot, MAX_NUMBERS)
    queue = space.searchable[np.argsort(counts[space.searchable], kind="stable")]
    nothing = np.zeros(0, np.int64)
    pieces = [Candidates(nothing, np.zeros((0, space.width), SYMBOL), nothing, np.zeros(0))]
    when, done = np.zeros((len(counts), 2)), 0
    if saved := workspace.resume():
        state = unpack(saved)
        pieces, when, done = [Candidates(**state["candidates"])], state["when"], state["done"]
        ledger.restore(state["ledger"])

    def so_far() -> dict[str, Any]:
        found = Candidates.joined(pieces)
        found = found.select(np.argsort(found.owners, kind="stable"))
        return {"candidates": vars(found), "when": when, "done": done, "ledger": ledger.state()}

    for example in queue[done:]:
        workspace.checkpoint(lambda: pack(so_far()))
        count, most = int(counts[example]), space.longest[example] // 2
        hits, spent = enumerate_hits(
            parts_for(space.symbols.constants, count),
            space.values[example],
            count,
            space.answers[example],
            most,
            rules,
            min(settings["method.attempts_a_problem"], ledger.allowance),
        )
        formulas = np.zeros((len(hits.costs), space.width), SYMBOL)
        formulas[:, : 2 * most + 1] = hits.formulas
        owners = np.full(len(formulas), example)
        pieces.append(Candidates(owners, formulas, hits.residues, hits.costs))
        ledger.attempts += spent
        when[example], done = (ledger.attempts, ledger.seconds), done + 1
        if (len(queue) - done) % -(-len(queue) // _PROGRESS_LINES) == 0:
            progress = done / len(queue)
            context.log({"enumerated": done, "attempts": ledger.attempts, "progress": progress})
    return so_far()


def rules_of(settings: Mapping[str, Any]) -> Rules:
    names = "tolerance", "candidates", "margin", "unused_cost"
    return Rules(*(settings[f"method.{name}"] for name in names))
