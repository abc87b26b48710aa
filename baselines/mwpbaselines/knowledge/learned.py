"""The graph of LeAp: each edge's probability comes from the two vectors that it joins."""

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.inputs import Array, Batch, on_device
from mwpbaselines.kernels.pairs import elu_scores, summed_pairs
from mwpbaselines.knowledge.enhancer import OPERATOR_EDGES, WORD_EDGES, WordGraph

_CHUNK_ACTIVATIONS = 2**21


class PairNetwork(nn.Module):
    """Gives an edge's logit by an MLP on [left; right]. Each vector is projected only once."""

    def __init__(self, left: int, right: int, hidden: int) -> None:
        super().__init__()
        self.widths = [left, right]
        self.first = nn.Linear(left + right, hidden)
        self.second = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, 1)
        for layer in self.first, self.second, self.output:
            nn.init.xavier_normal_(layer.weight)
            nn.init.constant_(layer.bias, 0.1)

    def forward(self, words: Tensor, pairs: Array) -> Tensor:
        """Return the logits [P] of `pairs` [P, 2] of rows of `words`."""
        used = np.bincount(pairs.ravel(), minlength=len(words)) > 0
        vectors = words.index_select(0, on_device(np.flatnonzero(used), words.device))
        one, other = on_device((used.cumsum() - 1)[pairs.T], words.device)
        return self._finish(*self._project(vectors, vectors), one, other)

    def table(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the logits of all pairs, [len(left), len(right)], working in chunks."""
        rows, columns = self._project(left, right)
        step = max(1, _CHUNK_ACTIVATIONS // max(1, columns.numel()))
        # Small results that were kept apart would split up the large blocks that chunks free.
        # The heap would then grow with every chunk, to several GiB.
        logits = self.output.bias.new_empty(len(left), len(right))
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            places = torch.arange(len(chunk) * len(columns), device=chunk.device)
            found = self._finish(chunk, columns, places // len(columns), places % len(columns))
            logits[start : start + step] = found.view(len(chunk), len(columns))
        return logits

    def _project(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        left_weight, right_weight = self.first.weight.split(self.widths, 1)
        return nn.functional.linear(left, left_weight, self.first.bias), right @ right_weight.T

    def _finish(self, left: Tensor, right: Tensor, one: Tensor, other: Tensor) -> Tensor:
        """Return the logits of the pairs of projected vectors `left[one]` and `right[other]`."""
        pairs = summed_pairs(left, right, one, other)
        return elu_scores(pairs, self.second, self.output.weight[0]) + self.output.bias


class LearnedGraph(WordGraph):
    """A graph predicted from word and operator vectors. It has only the networks that are used."""

    def __init__(
        self, embedding: int, hidden: int, *, words: bool, operator_width: int, threshold: bool
    ) -> None:
        super().__init__()
        self.word_pairs = PairNetwork(embedding, embedding, hidden) if words else None
        sizes = embedding, operator_width, hidden
        self.operator_pairs = PairNetwork(*sizes) if operator_width else None
        self.threshold = threshold
        self.temperature = 1.0

    @property
    def kinds(self) -> list[str]:
        networks = {WORD_EDGES: self.word_pairs, OPERATOR_EDGES: self.operator_pairs}
        return [kind for kind, network in networks.items() if network]

    def word_edges(self, batch: Batch, words: Tensor) -> Tensor:
        return self.edges(self._word_logits(batch, words))

    def operator_edges(self, batch: Batch, words: Tensor, operators: Tensor) -> Tensor:
        return self.edges(self._operator_logits(batch, words, operators))

    def probabilities(self, batch: Batch, words: Tensor, operators: Tensor) -> dict[str, Tensor]:
        logits = {WORD_EDGES: self._word_logits(batch, words)}
        if self.operator_pairs:
            logits[OPERATOR_EDGES] = self._operator_logits(batch, words, operators)
        return {kind: tensor.sigmoid() for kind, tensor in logits.items()}

    def edges(self, logits: Tensor) -> Tensor:
        """Turn logits into edges: relaxed samples in training, else rounded or probabilities."""
        if self.training:  # logistic noise: a sample passes one half with the edge's probability
            # It is drawn on the CPU, so that a seed gives the same edges on every device.
            uniform = torch.rand_like(logits, device="cpu")
            noise = uniform.to(logits.device, non_blocking=True).logit_(eps=1e-7)
            return ((logits + noise) / self.temperature).sigmoid()
        return (logits > 0).to(logits.dtype) if self.threshold else logits.sigmoid()

    def _word_logits(self, batch: Batch, words: Tensor) -> Tensor:
        """Score each text's word pairs, [B, n, n] and -inf on padding; each distinct pair once."""
        assert self.word_pairs
        ids, real = batch.features["word"], batch.real[:, :, None] & batch.real[:, None]
        keys = ids[:, :, None] * len(words) + ids[:, None]
        places = np.zeros_like(keys)
        distinct, places[real] = np.unique(keys[real], return_inverse=True)
        logits = self.word_pairs(words, np.stack(np.divmod(distinct, len(words)), 1))
        logits = logits.index_select(0, batch.put(places.ravel())).view(keys.shape)
        return logits.masked_fill(batch.put(~real), -torch.inf)

    def _operator_logits(self, batch: Batch, words: Tensor, operators: Tensor) -> Tensor:
        """Score each text's word-operator pairs, [B, C, n] and -inf on padding."""
        assert self.operator_pairs
        ids, places = np.unique(batch.features["word"].ravel(), return_inverse=True)
        logits = self.operator_pairs.table(words.index_select(0, batch.put(ids)), operators)
        logits = logits.index_select(0, batch.put(places)).unflatten(0, batch.tokens.shape)
        return logits.mT.masked_fill(~batch.mask[:, None], -torch.inf)
