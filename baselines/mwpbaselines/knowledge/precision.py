"""Precision@50: how many of a ranking's best word pairs are held-out pairs of the knowledge base.

Words are numbered 0 to W - 1 here, and a ranking is a [W, W] table of scores.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from mwpbaselines.inputs import Array
from mwpbaselines.knowledge.learned import PairNetwork
from mwpbaselines.knowledge.pairs import Pairs

AT = 50
_LINK_BATCH = 256
_MAX_LINK_STEPS = 1000


def best_pairs(scores: Array, count: int, without: Pairs | None = None) -> Array:
    """Return the best unordered pairs, [count, 2], by their two scores' mean; first wins ties."""
    allowed = np.triu(np.ones(scores.shape, dtype=bool), 1)
    if without:
        allowed[tuple(without.edges.T)] = False
    return _best(scores + scores.T, allowed, count)


def _best(scores: Array, allowed: Array, count: int) -> Array:
    values = scores[allowed]
    lowest = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    contenders = np.flatnonzero(values >= lowest)
    best = contenders[np.argsort(-values[contenders], kind="stable")[:count]]
    return np.stack(np.divmod(np.flatnonzero(allowed)[best], len(scores)), 1)


def precision(scores: Array, base: Pairs, known: Pairs) -> float:
    """Return the share of the 50 best pairs that are in `base`, leaving out the `known` pairs."""
    return float(base.contains(*best_pairs(scores, AT, known).T).mean())


def ordered_precision(scores: Array, base: Pairs, known: Pairs) -> float:
    """Return the LeAp authors' precision, over ordered pairs. Both sets are directed.

    Only a known edge's own direction is left out, so its reverse is a hit if `base` has that too.
    """
    allowed = ~np.eye(len(scores), dtype=bool)
    allowed[tuple(known.edges.T)] = False
    return float(base.contains(*_best(scores, allowed, AT).T).mean())


def chance(words: int, base: Pairs, known: Pairs) -> float:
    """Return the precision that a random ranking would have."""
    return (len(base.edges) - len(known.edges)) / (words * (words - 1) - len(known.edges))


def word_counts(texts: Array, words: int) -> sparse.csr_array:
    """Count each word in each text, [problems, W]. In `texts`, -1 stands for any other word."""
    problem, position = np.nonzero(texts >= 0)
    entries = np.ones(len(problem)), (problem, texts[problem, position])
    return sparse.csr_array(entries, shape=(len(texts), words))


def co_occurrence(counts: sparse.csr_array) -> Array:
    """Score each pair of words by how many problems have both."""
    present = counts.sign()
    return (present.T @ present).toarray()


def tf_idf(counts: sparse.csr_array) -> Array:
    """Score each pair of words by the cosine of their TF-IDF vectors over the problems."""
    rarity = np.log(counts.shape[0] / counts.sign().sum(0).clip(min=1))
    products = (counts.T @ counts).toarray() * rarity * rarity[:, None]
    lengths = np.sqrt(products.diagonal()).clip(min=1e-12)
    return products / lengths / lengths[:, None]


@torch.enable_grad()
def link_prediction(start: Tensor, known: Pairs, *, hidden: int, steps: int) -> Array:
    """Score pairs by a fresh PairNetwork, trained only to tell known pairs from random ones.

    Its word vectors [W, e] are trained too, from `start`.
    """
    words, embedding = start.shape
    vectors = nn.Parameter(start.clone())
    network = PairNetwork(embedding, embedding, hidden)
    optimizer = torch.optim.Adam([vectors, *network.parameters()], fused=True)
    positives = known.edges
    for _ in range(min(steps, _MAX_LINK_STEPS)):
        picked = positives[torch.randperm(len(positives))[:_LINK_BATCH].numpy()]
        drawn = torch.randint(words, (4 * len(picked), 2)).numpy()
        others = drawn[~known.contains(*drawn.T) & (drawn[:, 0] != drawn[:, 1])][: len(picked)]
        logits = network(vectors, np.concatenate([picked, others]))
        labels = (torch.arange(len(logits)) < len(picked)).float()
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
        optimizer.step()
    with torch.no_grad():
        return network.table(vectors, vectors).double().sigmoid().numpy()
