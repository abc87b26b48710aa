"""Precision@50: how many of a ranking's best word pairs are held-out pairs of the knowledge base.

Words are numbered 0 to W - 1 here, and a ranking is a [W, W] table of scores.
"""

import numpy as np
import torch
from scipy import sparse
from torch import nn

from mwpbaselines.inputs import Array
from mwpbaselines.knowledge.learned import PairNetwork
from mwpbaselines.knowledge.pairs import Pairs

AT = 50
_LINK_BATCH = 256
_MAX_LINK_STEPS = 1000


def best_pairs(scores: Array, count: int, without: Pairs | None = None) -> Array:
    """[count, 2] unordered pairs by the mean of their two directions; on a tie, the earlier."""
    allowed = np.triu(np.ones(scores.shape, dtype=bool), 1)
    if without:
        allowed[tuple(without.both_ways.T)] = False
    both = (scores + scores.T)[allowed]
    lowest = np.partition(both, -count)[-count] if len(both) > count else -np.inf
    contenders = np.flatnonzero(both >= lowest)
    best = contenders[np.argsort(-both[contenders], kind="stable")[:count]]
    return np.stack(np.divmod(np.flatnonzero(allowed)[best], len(scores)), 1)


def precision(scores: Array, base: Pairs, known: Pairs) -> float:
    """Known pairs are no candidates, in either direction."""
    return float(base.holds(*best_pairs(scores, AT, known).T).mean())


def chance(words: int, base: Pairs, known: Pairs) -> float:
    return (len(base) - len(known)) / (words * (words - 1) // 2 - len(known))


def word_counts(texts: Array, words: int) -> sparse.csr_array:
    """[problems, W] from [problems, n] words, in which -1 is any other."""
    problem, position = np.nonzero(texts >= 0)
    entries = np.ones(len(problem)), (problem, texts[problem, position])
    return sparse.csr_array(entries, shape=(len(texts), words))


def co_occurrence(counts: sparse.csr_array) -> Array:
    """How many problems have both words."""
    present = counts.sign()
    return (present.T @ present).toarray()


def tf_idf(counts: sparse.csr_array) -> Array:
    """The cosine of two words' TF-IDF vectors over the problems."""
    rarity = np.log(counts.shape[0] / counts.sign().sum(0).clip(min=1))
    products = (counts.T @ counts).toarray() * rarity * rarity[:, None]
    lengths = np.sqrt(products.diagonal()).clip(min=1e-12)
    return products / lengths / lengths[:, None]


@torch.enable_grad()
def link_prediction(words: int, known: Pairs, *, embedding: int, hidden: int, steps: int) -> Array:
    """LeAp's pair network on fresh embeddings, taught only to tell known pairs from others."""
    vectors = nn.Parameter(torch.randn(words, embedding))
    network = PairNetwork(embedding, embedding, hidden)
    optimizer = torch.optim.Adam([vectors, *network.parameters()], fused=True)
    positives = known.both_ways
    for _ in range(min(steps, _MAX_LINK_STEPS)):
        picked = positives[torch.randperm(len(positives))[:_LINK_BATCH].numpy()]
        drawn = torch.randint(words, (4 * len(picked), 2)).numpy()
        others = drawn[~known.holds(*drawn.T) & (drawn[:, 0] != drawn[:, 1])][: len(picked)]
        logits = network(vectors, np.concatenate([picked, others]))
        labels = (torch.arange(len(logits)) < len(picked)).float()
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
        optimizer.step()
    with torch.no_grad():
        return network.table(vectors, vectors).double().sigmoid().numpy()
