"""Sets of word pairs, by vocabulary id."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mwpbaselines.inputs import Array, Vocabulary
from mwpbench import MwpbenchError, RunContext

_WORDS = 2**31  # more than any vocabulary has


@dataclass(frozen=True)
class Pairs:
    """Unordered pairs of different words."""

    ids: Array  # [P, 2]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def words(self) -> Array:
        return np.unique(self.ids)

    @property
    def both_ways(self) -> Array:
        return np.concatenate([self.ids, self.ids[:, ::-1]])

    def holds(self, one: Array, other: Array) -> Array:
        """Whether each pair of these ids, which broadcast, is in the set."""
        keys = one * _WORDS + other
        return self._keys[np.searchsorted(self._keys, keys)] == keys

    def share(self, fraction: float, seed: int) -> "Pairs":
        """A random part. For one seed, a larger part holds every smaller one."""
        order = np.random.default_rng(seed).permutation(len(self))
        return Pairs(self.ids[np.sort(order[: round(fraction * len(self))])])

    def renumbered(self, places: Array) -> "Pairs":
        """With `places[id]` for each id, and without the words whose place is -1."""
        ids = places[self.ids]
        return Pairs(ids[(ids >= 0).all(1)])

    @cached_property
    def _keys(self) -> Array:
        """Sorted, and closed by one that no search passes."""
        return np.sort(np.append(self.both_ways @ [_WORDS, 1], _WORDS**2))


def base_pairs(context: RunContext, vocabulary: Vocabulary, *, needed_by: str | None) -> Pairs:
    """The run's knowledge base within its vocabulary. Its coverage goes into the result."""
    base, ids = context.knowledge, vocabulary.ids
    kept = [(ids[a], ids[b]) for a, b in (base.pairs if base else ()) if a in ids and b in ids]
    pairs = Pairs(np.array(kept, dtype=np.int64).reshape(-1, 2))
    if needed_by and not base:
        raise MwpbenchError(
            f"{needed_by} needs a knowledge base, but has none (see method.knowledge)"
        )
    if needed_by and base and not kept:
        raise MwpbenchError(
            f"{needed_by} needs a knowledge base, but none of the {len(base.pairs):,} pairs of "
            f"{base.title} has both its words in the training vocabulary"
        )
    if base:
        covered = f"{len(pairs.words):,} of {len(ids):,} words, in {len(pairs):,} pairs"
        context.provenance["knowledge_coverage"] = covered
    return pairs
