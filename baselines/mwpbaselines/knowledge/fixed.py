"""The graph of LeAp-EK: a knowledge base's, as it is."""

from torch import Tensor

from mwpbaselines.backbones.graph import self_loops
from mwpbaselines.inputs import Batch
from mwpbaselines.knowledge.enhancer import Graph
from mwpbaselines.knowledge.pairs import Pairs


class FixedGraph(Graph):
    """No knowledge base links words to operators, so each hears all words alike, or none."""

    def __init__(self, pairs: Pairs, *, operators_hear: bool) -> None:
        super().__init__()
        self.pairs = pairs
        self.operators_hear = operators_hear

    def word_edges(self, batch: Batch, words: Tensor) -> Tensor:
        ids = batch.features["word"]
        edges = self.pairs.holds(ids[:, :, None], ids[:, None]) | self_loops(batch)
        return batch.put(edges).to(words.dtype)

    def operator_edges(self, batch: Batch, words: Tensor, operators: Tensor) -> Tensor:
        heard = batch.mask.to(words.dtype) * self.operators_hear
        return heard[:, None].expand(-1, len(operators), -1)
