"""Reference implementations of the models: one problem, node, word pair and hypothesis at a time.

They follow the published equations, take only the weights from a model, and have no dropout.
"""

from references.models import loss
from references.search import beam_search

__all__ = ["beam_search", "loss"]
