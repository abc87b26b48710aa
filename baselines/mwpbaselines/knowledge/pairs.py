"""Sets of word pairs, by vocabulary id."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mwpbaselines.inputs import Array, Vocabulary
from mwpbench import MwpbenchError, RunContext

_WORDS = 2**31  # more than any vocabulary has


@dataclass(frozen=True)
class Pairs:
    """A set of unordered pairs of different words."""

    ids: Array  # [P, 2]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def words(self) -> Array:
        return np.unique(self.ids)

    @property
    def both_ways(self) -> Array:
        return np.concatenate([self.ids, self.ids[:, ::-1]])

    def contains(self, one: Array, other: Array) -> Array:
        """Test whether each pair (one, other) is in the set. The two arrays of ids broadcast."""
        keys = one * _WORDS + other
        return self._keys[np.searchsorted(self._keys, keys)] == keys

    def sample(self, fraction: float, seed: int) -> "Pairs":
        """Draw a random fraction of the pairs. For one seed, a larger sample contains a smaller."""
        order = np.random.default_rng(seed).permutation(len(self))
        return Pairs(self.ids[np.sort(order[: round(fraction * len(self))])])

    def renumbered(self, places: Array) -> "Pairs":
        """Renumber the pairs' words by `places`, dropping pairs with a word mapped to -1."""
        ids = places[self.ids]
        return Pairs(ids[(ids >= 0).all(1)])

    @cached_property
    def _keys(self) -> Array:
        """One integer per ordered pair, sorted, then a sentinel that keeps searches in range."""
        return np.sort(np.append(self.both_ways @ [_WORDS, 1], _WORDS**2))


def base_pairs(context: RunContext, vocabulary: Vocabulary, *, needed_by: str | None) -> Pairs:
    """Return the knowledge base's pairs that lie within the vocabulary, and record the coverage.

    If there are none, that is an error only when `needed_by` names what requires them.
    """
    base, ids = context.knowledge, vocabulary.ids
    kept = [(ids[a], ids[b]) for a, b in (base.pairs if base else ()) if a in ids and b in ids]
    pairs = Pairs(np.array(kept, dtype=np.int64).reshape(-1, 2))
    needs = f"{needed_by} needs a knowledge base, but"
    if needed_by and not base:
        raise MwpbenchError(f"{needs} has none (see method.knowledge)")
    if needed_by and base and not kept:
        none = f"none of the {len(base.pairs):,} pairs of {base.title}"
        raise MwpbenchError(f"{needs} {none} has both its words in the training vocabulary")
    if base:
        covered = f"{len(pairs.words):,} of {len(ids):,} words, in {len(pairs):,} pairs"
        context.provenance["knowledge_coverage"] = covered
    return pairs
