"""Multi-E/D (Shen and Jin, 2020), with multiple encoders and decoders."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.graph import Gcn, number_ranks, row_normalised, self_loops
from mwpbaselines.backbones.heads.goal import GoalHead
from mwpbaselines.backbones.heads.postfix import PostfixHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import recurrent_encoder
from mwpbaselines.inputs import Array, Batch, Features, Symbols
from mwpbaselines.kernels.trimming import over_tokens
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question

_HOPS = 2
# The universal parts of speech. 0 is for any other, and for every word if there is no parser.
_TAG_NAMES = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB"
_TAGS = {tag: index for index, tag in enumerate(_TAG_NAMES.split(), start=1)}


class ParseHop(nn.Module):
    """One round of message passing over the parse graph."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolve = Gcn(width, width, width)
        self.combine = nn.Linear(2 * width, width)

    def forward(self, x: Tensor, graph: Tensor) -> Tensor:
        return self.combine(torch.cat([x, self.convolve(x, graph).relu()], -1)).relu()


class NumberHop(nn.Module):
    """One round of message passing among numbers, gated between smaller ones and the rest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.greater = Gcn(width, width, width)
        self.not_greater = Gcn(width, width, width)
        self.gate = nn.Linear(4 * width, width)
        self.combine = nn.Linear(2 * width, width)

    def forward(self, x: Tensor, greater: Tensor, not_greater: Tensor) -> Tensor:
        u, v = self.greater(x, greater).relu(), self.not_greater(x, not_greater).relu()
        share = self.gate(torch.cat([u, v, u + v, u - v], -1)).sigmoid()
        return self.combine(torch.cat([x, torch.lerp(v, u, share)], -1)).relu()


class MultiED(Backbone):
    """A BiGRU, then parse and number graphs, under a tree decoder and a postfix decoder."""

    def __init__(
        self, words: int, symbols: Symbols, settings: ModelSettings, *, teacher_forcing: float
    ) -> None:
        super().__init__(words, symbols, settings)
        self.tag_embedding = nn.Embedding(1 + len(_TAGS), max(1, settings.embedding // 4))
        self.encoder = recurrent_encoder(nn.GRU, settings, self.tag_embedding.embedding_dim)
        self.parse_hops = nn.ModuleList(ParseHop(settings.hidden) for _ in range(_HOPS))
        self.number_hops = nn.ModuleList(NumberHop(settings.hidden) for _ in range(_HOPS))
        self.tree_head = GoalHead(symbols, settings)
        self.sequence_head = PostfixHead(symbols, settings, teacher_forcing)

    @staticmethod
    def annotate(question: Question) -> Features:
        parse, count = question.parse, len(question.tokens)
        return {
            "rank": number_ranks(question),
            "tag": [_TAGS.get(tag, 0) for tag in parse.tags] if parse else [0] * count,
            "head": parse.heads if parse else range(count),
        }

    def encode(self, batch: Batch) -> Memory:
        tags = self.tag_embedding(batch.put(batch.features["tag"]))
        words = torch.cat([self.embedding.embed(batch), tags], -1)
        states, (final,) = self.encoder(words, batch.lengths)
        graph = batch.put(parse_graph(batch)).to(states.dtype)
        scale = graph.sum(-1, keepdim=True).clamp(min=1).rsqrt()
        graph = scale * graph * scale.transpose(1, 2)
        for hop in self.parse_hops:
            states = over_tokens(hop, batch.mask, states, graph)
        ranks = batch.put(batch.features["rank"]).gather(1, batch.number_positions)
        return Memory.of(batch, states, final[-1], recurrent=final.transpose(0, 1), ranks=ranks)

    def finalize(self, memory: Memory) -> Memory:
        ranks, real = memory.extras["ranks"], memory.number_mask
        greater = ranks[:, :, None] > ranks[:, None]
        loops = torch.eye(ranks.shape[1], dtype=torch.bool, device=ranks.device)
        numbers = memory.numbers
        graphs = [
            row_normalised(((edges | loops) & real[:, None]).to(numbers.dtype))
            for edges in (greater, ~greater)
        ]
        for hop in self.number_hops:
            numbers = hop(numbers, *graphs)
        states = memory.states.scatter_add(1, memory.number_index, numbers * real[..., None])
        root = states.masked_fill(~memory.mask[..., None], -torch.inf).max(1).values
        return replace(memory, states=states, root=root)


def parse_graph(batch: Batch) -> Array:
    """Make the graph [B, n, n] of dependency arcs and neighbours, both ways, with self-loops."""
    real = batch.real
    position = np.arange(real.shape[1])
    links = (batch.features["head"][:, :, None] == position) | (position[:, None] - 1 == position)
    links &= real[:, :, None]
    return links | links.transpose(0, 2, 1) | self_loops(batch)
