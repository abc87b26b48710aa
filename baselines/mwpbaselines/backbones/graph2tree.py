"""Graph2Tree (Zhang et al., 2020): GTS with two graphs of the text's quantities."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.graph import FeedForward, Gcn, number_ranks, self_loops
from mwpbaselines.backbones.gts import GTS
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.inputs import Array, Batch, Features, Symbols
from mwpbaselines.kernels.trimming import over_tokens
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question

_CONTENT_TAGS = {"NOUN", "PROPN", "VERB", "ADJ", "NUM"}
_REACH = 3  # how far from a number its attribute words may stand


class Graph2Tree(GTS):
    """GTS whose states are refined by convolutions over the comparison and cell graphs."""

    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, graph_dropout: float
    ) -> None:
        super().__init__(words, symbols, settings)
        h = settings.hidden
        quarters = [(h + part) // 4 for part in range(4)]
        self.convolutions = nn.ModuleList(Gcn(h, h, width, graph_dropout) for width in quarters)
        self.norm = nn.LayerNorm(h)
        self.feed_forward = FeedForward(h, graph_dropout)

    @staticmethod
    def annotate(question: Question) -> Features:
        attributes = attribute_words(question)
        return {
            "rank": number_ranks(question),
            "attribute": [position in attributes for position in range(len(question.tokens))],
        }

    def encode(self, batch: Batch) -> Memory:
        memory = super().encode(batch)
        graphs = (batch.put(x).to(memory.states.dtype) for x in quantity_graphs(batch))
        return replace(
            memory, states=over_tokens(self._convolve, memory.mask, memory.states, *graphs)
        )

    def _convolve(self, states: Tensor, comparison: Tensor, cell: Tensor) -> Tensor:
        pairs = zip(self.convolutions, (comparison, comparison, cell, cell), strict=True)
        joined = torch.cat([convolve(states, graph) for convolve, graph in pairs], -1)
        return self.feed_forward(states + self.norm(joined))


def attribute_words(question: Question) -> set[int]:
    """Find the positions of the words that describe the text's quantities.

    These are the content words among each number, its siblings and its chain of heads. Without a
    parser they are each number with its two neighbours, and the three tokens before the last.
    """
    parse, count = question.parse, len(question.tokens)
    if not parse:
        near = {position + step for position in question.positions for step in (-1, 0, 1)}
        return near.union(range(count - 4, count - 1)).intersection(range(count))
    parents = {parse.heads[position] for position in question.positions}
    reached = {position for position, head in enumerate(parse.heads) if head in parents}
    for position in parents:
        while parse.heads[position] != position:
            reached.add(position)
            position = parse.heads[position]
        reached.add(position)
    return {position for position in reached if parse.tags[position] in _CONTENT_TAGS}


def quantity_graphs(batch: Batch) -> tuple[Array, Array]:
    """Link numbers to smaller ones, and to their attribute words: two graphs [B, n, n]."""
    rank, attribute = batch.features["rank"], batch.features["attribute"] > 0
    number = rank > 0
    comparison = (rank[:, :, None] >= rank[:, None]) & number[:, None]

    position = np.arange(rank.shape[1])
    near = abs(position[:, None] - position) <= _REACH
    describes = number[:, :, None] & (attribute & ~number)[:, None] & near
    word = np.where(number, -1, batch.features["word"])  # all numbers are one token here
    same = (word[:, :, None] == word[:, None]) & attribute[:, :, None] & attribute[:, None]
    loops = self_loops(batch)
    return comparison | loops, describes | describes.transpose(0, 2, 1) | same | loops
