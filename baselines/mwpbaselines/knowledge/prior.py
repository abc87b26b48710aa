"""The prior's part of LeAp's loss: edges are rare, except those that are known already."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.inputs import Array, on_device
from mwpbaselines.knowledge.learned import LearnedGraph
from mwpbaselines.knowledge.pairs import Pairs

# Each step estimates the means over the vocabulary from samples of these sizes.
_WORDS = 256
_PAIRS = 2048
_KNOWN_PAIRS = 512


def bernoulli_kl(logits: Tensor, prior: float) -> Tensor:
    """Compute KL(Bernoulli(sigmoid(logits)) ‖ Bernoulli(prior)), element by element."""
    present = nn.functional.logsigmoid(logits) - math.log(prior)
    absent = nn.functional.logsigmoid(-logits) - math.log1p(-prior)
    return torch.lerp(absent, present, logits.sigmoid())


@dataclass(frozen=True)
class Prior:
    """Each edge's prior probability: `known_probability` for `known` pairs, else `probability`."""

    known: Pairs
    probability: float
    known_probability: float
    covered: Array  # the words whose edges it judges

    def divergence(
        self, graph: LearnedGraph, words: Tensor, operators: Tensor, operator_weight: float = 1
    ) -> Tensor:
        """Estimate the mean KL from the prior for unknown, known and operator pairs; sum them."""
        total, covered = words.new_zeros(()), self.covered
        if graph.word_pairs:
            drawn = covered[torch.randint(len(covered), (_PAIRS, 2), device="cpu").numpy()]
            logits = graph.word_pairs(words, drawn[~self.known.contains(*drawn.T)])
            total = total + bernoulli_kl(logits, self.probability).mean()
        if graph.word_pairs and len(self.known):
            logits = graph.word_pairs(words, _subset(self.known.edges, _KNOWN_PAIRS))
            total = total + bernoulli_kl(logits, self.known_probability).mean()
        if graph.operator_pairs:
            ids = on_device(_subset(covered, _WORDS), words.device)
            logits = graph.operator_pairs.table(words.index_select(0, ids), operators)
            total = total + operator_weight * bernoulli_kl(logits, self.probability).mean()
        return total


def _subset(rows: Array, size: int) -> Array:
    return rows[torch.randperm(len(rows), device="cpu")[:size].numpy()]
