"""LeAp-EK (Liu et al., 2023), LeAp's variant with external knowledge."""

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Vocabulary
from mwpbaselines.knowledge.enhancer import KnowledgeEnhancer
from mwpbaselines.knowledge.fixed import FixedGraph
from mwpbaselines.knowledge.pairs import base_pairs
from mwpbaselines.methods.ori import Ori
from mwpbaselines.settings.neural import ModelSettings
from mwpbaselines.settings.supervised import LeapEkSettings
from mwpbench import RunContext


class LeapEk(Ori):
    """ORI with LeAp's two modules, over a knowledge base's graph rather than a learned one."""

    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        settings = LeapEkSettings.of(context.settings)
        width = ModelSettings.of(context.settings).hidden
        pairs = base_pairs(context, vocabulary, needed_by="LeAp-EK")
        graph = FixedGraph(pairs, link_operators=settings.operator_edges == "uniform")
        model.enhancer = KnowledgeEnhancer(graph, model, width, settings, normalise=True)
