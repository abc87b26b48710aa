"""Sets of word pairs, by vocabulary id."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mwpbaselines.inputs import Array, Vocabulary
from mwpbench import MwpbenchError, RunContext

_WORDS = 2**31  # more than any vocabulary has


@dataclass(frozen=True)
class Pairs:
    """A set of pairs of different words, which have no order unless it is `directed`."""

    ids: Array  # [P, 2]
    directed: bool = False

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def words(self) -> Array:
        return np.unique(self.ids)

    @property
    def edges(self) -> Array:
        """Its ordered pairs: without direction, each pair both ways round."""
        return self.ids if self.directed else np.concatenate([self.ids, self.ids[:, ::-1]])

    @property
    def undirected(self) -> "Pairs":
        return Pairs(np.unique(np.sort(self.ids), axis=0)) if self.directed else self

    def contains(self, one: Array, other: Array) -> Array:
        """Test whether each pair (one, other) is in the set. The two arrays of ids broadcast."""
        keys = one * _WORDS + other
        return self._keys[np.searchsorted(self._keys, keys)] == keys

    def sample(self, fraction: float, seed: int) -> "Pairs":
        """Draw a random fraction of the pairs. For one seed, a larger sample contains a smaller.

        Of directed pairs, it is that fraction of those from each word, rounded down.
        """
        order = np.random.default_rng(seed).permutation(len(self))
        drawn = order[: round(fraction * len(self))]
        if self.directed:
            order = order[np.argsort(self.ids[order, 0], kind="stable")]
            counts = np.unique(self.ids[:, 0], return_counts=True)[1]
            nth = np.arange(1, len(self) + 1) - (counts.cumsum() - counts).repeat(counts)
            drawn = order[nth / counts.repeat(counts) <= fraction]
        return replace(self, ids=self.ids[np.sort(drawn)])

    def renumbered(self, places: Array) -> "Pairs":
        """Renumber the pairs' words by `places`, dropping pairs with a word mapped to -1."""
        ids = places[self.ids]
        return replace(self, ids=ids[(ids >= 0).all(1)])

    @cached_property
    def _keys(self) -> Array:
        """One integer per ordered pair, sorted, then a sentinel that keeps searches in range."""
        return np.sort(np.append(self.edges @ [_WORDS, 1], _WORDS**2))


def base_pairs(context: RunContext, vocabulary: Vocabulary, *, needed_by: str | None) -> Pairs:
    """Return the knowledge base's pairs that lie within the vocabulary, and record the coverage.

    If there are none, that is an error only when `needed_by` names what requires them.
    """
    base = context.knowledge
    ids = vocabulary.ids
    unordered = sorted({(min(edge), max(edge)) for edge in base.edges}) if base else []
    pairs = Pairs(_within(unordered, vocabulary))
    needs = f"{needed_by} needs a knowledge base, but"
    if needed_by and not base:
        raise MwpbenchError(f"{needs} has none (see method.knowledge)")
    if needed_by and base and not len(pairs):
        none = f"none of the {len(unordered):,} pairs of {base.title}"
        raise MwpbenchError(f"{needs} {none} has both its words in the training vocabulary")
    if base:
        covered = f"{len(pairs.words):,} of {len(ids):,} words, in {len(pairs):,} pairs"
        context.provenance["knowledge_coverage"] = covered
    return pairs


def base_edges(context: RunContext, vocabulary: Vocabulary) -> Pairs:
    """Return the same pairs, in the directions that the knowledge base gives them."""
    base = context.knowledge
    return Pairs(_within(base.edges if base else (), vocabulary), directed=True)


def _within(pairs: Iterable[tuple[str, str]], vocabulary: Vocabulary) -> Array:
    ids = vocabulary.ids
    kept = [(ids[a], ids[b]) for a, b in pairs if a in ids and b in ids]
    return np.array(kept, dtype=np.int64).reshape(-1, 2)
