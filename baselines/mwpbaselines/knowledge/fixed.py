"""The graph of LeAp-EK."""

from torch import Tensor

from mwpbaselines.backbones.graph import self_loops
from mwpbaselines.inputs import Batch
from mwpbaselines.knowledge.enhancer import WordGraph
from mwpbaselines.knowledge.pairs import Pairs


class FixedGraph(WordGraph):
    """A knowledge base's word pairs as edges. Each operator is linked to every word, or to none."""

    def __init__(self, pairs: Pairs, *, link_operators: bool) -> None:
        super().__init__()
        self.pairs = pairs
        self.link_operators = link_operators

    def word_edges(self, batch: Batch, words: Tensor) -> Tensor:
        ids = batch.features["word"]
        edges = self.pairs.contains(ids[:, :, None], ids[:, None]) | self_loops(batch)
        return batch.put(edges).to(words.dtype)

    def operator_edges(self, batch: Batch, words: Tensor, operators: Tensor) -> Tensor:
        linked = batch.mask.to(words.dtype) * self.link_operators
        return linked[:, None].expand(-1, len(operators), -1)
