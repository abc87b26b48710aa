"""The prior's part of LeAp's loss: edges are rare, except those that are known already."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.inputs import PAD, Array, on_device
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

    def divergence(self, graph: LearnedGraph, words: Tensor, operators: Tensor) -> Tensor:
        """Estimate the mean KL from the prior for unknown, known and operator pairs; sum them."""
        total = words.new_zeros(())
        if graph.word_pairs:
            drawn = torch.randint(PAD + 1, len(words), (_PAIRS, 2), device="cpu").numpy()
            logits = graph.word_pairs(words, drawn[~self.known.contains(*drawn.T)])
            total = total + bernoulli_kl(logits, self.probability).mean()
        if graph.word_pairs and len(self.known):
            drawn = self.known.both_ways[_subset(2 * len(self.known), _KNOWN_PAIRS)]
            logits = graph.word_pairs(words, drawn)
            total = total + bernoulli_kl(logits, self.known_probability).mean()
        if graph.operator_pairs:
            ids = on_device(PAD + 1 + _subset(len(words) - 1, _WORDS), words.device)
            logits = graph.operator_pairs.table(words.index_select(0, ids), operators)
            total = total + bernoulli_kl(logits, self.probability).mean()
        return total


def _subset(count: int, size: int) -> Array:
    return torch.randperm(count, device="cpu")[:size].numpy()
