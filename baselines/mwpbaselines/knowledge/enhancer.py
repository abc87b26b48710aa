"""The enhancer of LeAp and LeAp-EK, which applies a knowledge graph to any backbone."""

from abc import ABC, abstractmethod
from dataclasses import replace

from torch import Tensor, nn

from mwpbaselines.backbones import Backbone, Enhancer, Memory, OperatorHook
from mwpbaselines.inputs import Batch
from mwpbaselines.kernels.trimming import over_tokens
from mwpbaselines.knowledge.modules import Reasoning, Semantics
from mwpbaselines.settings.supervised import KnowledgeSettings

WORD_EDGES, OPERATOR_EDGES = "word_edges", "operator_edges"


class WordGraph(nn.Module, ABC):
    """A source of word-word and word-operator edges. They ignore context, and are 0 on padding."""

    @abstractmethod
    def word_edges(self, batch: Batch, words: Tensor) -> Tensor:
        """Return the edges among each text's tokens, [B, n, n], given the word table."""

    @abstractmethod
    def operator_edges(self, batch: Batch, words: Tensor, operators: Tensor) -> Tensor:
        """Return the edges from tokens to operators, [B, C, n], given both tables of vectors."""


class KnowledgeEnhancer(Enhancer):
    """Draws one graph per batch, and feeds it to the semantics and reasoning modules."""

    def __init__(
        self,
        graph: WordGraph,
        backbone: Backbone,
        width: int,
        settings: KnowledgeSettings,
        *,
        normalise: bool,
    ) -> None:
        super().__init__()
        dropout = settings.dropout
        self.graph = graph
        self.semantics = Semantics(width, dropout) if settings.semantics else None
        self.reasoning = nn.ModuleDict(
            {
                str(index): Reasoning(width, head.operator_table.shape[1], dropout, normalise)
                for index, head in enumerate(backbone.heads)
                if settings.reasoning and head.takes_hook
            }
        )

    def forward(self, batch: Batch, memory: Memory, words: Tensor, operators: Tensor) -> Memory:
        if not (self.semantics or self.reasoning):
            return memory
        edges = {WORD_EDGES: self.graph.word_edges(batch, words)}
        if self.reasoning:
            edges[OPERATOR_EDGES] = self.graph.operator_edges(batch, words, operators)
        if self.semantics:
            states = over_tokens(self.semantics, memory.mask, memory.states, edges[WORD_EDGES])
            memory = replace(memory, states=states)
        return replace(memory, extras={**memory.extras, **edges})

    def operator_hook(self, memory: Memory, head: int) -> OperatorHook | None:
        if str(head) not in self.reasoning:
            return None
        module = self.reasoning[str(head)]
        assert isinstance(module, Reasoning)
        return module.hook(memory, memory.extras[WORD_EDGES], memory.extras[OPERATOR_EDGES])
