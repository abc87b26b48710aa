"""LeAp-EK: LeAp's two modules, on an external knowledge base's graph rather than a learned one."""

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Vocabulary
from mwpbaselines.knowledge.enhancer import KnowledgeEnhancer
from mwpbaselines.knowledge.fixed import FixedGraph
from mwpbaselines.knowledge.pairs import base_pairs
from mwpbaselines.methods.ori import Ori
from mwpbench import RunContext


class LeapEk(Ori):
    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        settings = context.settings
        pairs = base_pairs(context, vocabulary, needed_by="LeAp-EK")
        graph = FixedGraph(pairs, operators_hear=settings["method.operator_edges"] == "uniform")
        model.enhancer = KnowledgeEnhancer(graph, model, settings)
