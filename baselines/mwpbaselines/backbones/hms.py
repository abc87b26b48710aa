"""HMS (Lin et al., 2021), the hierarchical math solver."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.heads.pointer import PointerHead
from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import LeakyScore, recurrent_encoder, softmax_within
from mwpbaselines.inputs import Batch, Features, Symbols, length_mask
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Parse, Question

_CLAUSE_POSITIONS = 32  # later clauses share the last one's vector


class Fuse(nn.Module):
    """Combines x with what it attends to among other vectors: LeakyReLU(W [context; x])."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = LeakyScore(width, width, width)
        self.combine = nn.Linear(2 * width, width)

    def forward(self, x: Tensor, others: Tensor, real: Tensor) -> Tensor:
        """Fuse `x` [R, t, h] with `others` [R, m, h], of which `real` [R, m] are not padding."""
        scores = self.attention(x, self.attention.project(others)[:, None])
        gathered = torch.bmm(softmax_within(scores, real[:, None]), others)
        return nn.functional.leaky_relu(self.combine(torch.cat([gathered, x], -1)))


class HMS(Backbone):
    """Encodes words, then clauses along their dependency trees, then the whole problem."""

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__(words, symbols, settings)
        h = settings.hidden
        self.encoder = recurrent_encoder(nn.GRU, settings)
        self.fuse_children = Fuse(h)
        self.clause_positions = nn.Parameter(torch.empty(_CLAUSE_POSITIONS, h).uniform_(-1, 1))
        self.dropout = Dropout(settings.dropout)
        self.fuse_clauses = Fuse(h)
        self.head = PointerHead(symbols, settings)

    @staticmethod
    def annotate(question: Question) -> Features:
        parse = question.parse or Parse.flat(question.tokens)
        spans = list(pairwise((*parse.clauses, len(parse.heads))))
        height = [0] * len(parse.heads)
        for position in range(len(height)):  # each word's height in its dependency tree
            while (head := parse.heads[position]) != position and height[head] <= height[position]:
                height[head] = height[position] + 1
                position = head
        return {
            "clause": [index for index, span in enumerate(spans) for _ in range(*span)],
            "mirror": [position for span in spans for position in reversed(range(*span))],
            "head": parse.heads,
            "height": height,
        }

    def encode(self, batch: Batch) -> Memory:
        # Going clause by clause, with both directions' states carried on, is one pass over the text
        # in which the backward direction reads each clause reversed.
        words = self.embedding.embed(batch)
        states, _ = self.encoder(words, batch.lengths, batch.features["mirror"])

        clause, real = batch.features["clause"], batch.real
        last = clause.max(1)
        order = np.arange(last.max() + 1)
        members = (clause[:, None] == order[:, None]) & real[:, None]
        is_root = batch.features["head"] == np.arange(real.shape[1])
        roots = batch.put((members & is_root[:, None]).argmax(-1))
        clauses = self._subtrees(batch, states).take_along_dim(roots[..., None], 1)

        positions = batch.put(order.clip(max=_CLAUSE_POSITIONS - 1))
        clauses = self.dropout(clauses + self.clause_positions.index_select(0, positions))
        clauses = self.fuse_clauses(clauses, clauses, batch.put(members.any(-1)))
        root = clauses.take_along_dim(batch.put(last)[:, None, None], 1)[:, 0]
        return Memory.of(batch, states, root, clauses=clauses, members=batch.put(members))

    def _subtrees(self, batch: Batch, states: Tensor) -> Tensor:
        """Fuse each word with its dependents, from the leaves up, giving subtrees [B, n, h]."""
        problems, width, _ = states.shape
        head = (batch.features["head"] + width * np.arange(problems)[:, None]).ravel()
        height = batch.features["height"].ravel()
        children = np.flatnonzero(batch.real.ravel() & (head != np.arange(len(head))))
        children = children[np.argsort(head[children], kind="stable")]
        subtrees = states.flatten(0, 1)
        for level in range(1, height.max() + 1):
            dependents = children[height[head[children]] == level]
            parents, counts = np.unique(head[dependents], return_counts=True)
            real = length_mask(counts, counts.max())
            table = np.zeros(real.shape, dtype=np.int64)
            table[real] = dependents
            others = subtrees.index_select(0, batch.put(table.ravel())).unflatten(0, real.shape)
            at = batch.put(parents)
            fused = self.fuse_children(
                subtrees.index_select(0, at)[:, None], others, batch.put(real)
            )
            subtrees = subtrees.index_copy(0, at, fused[:, 0])
        return subtrees.view(states.shape)
