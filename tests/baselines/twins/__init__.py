"""Plain versions of the batched code: one problem, node, word pair and hypothesis at a time.

They follow the published equations, take only the weights from a model, and have no dropout.
"""

from twins.models import loss
from twins.search import beam_search

__all__ = ["beam_search", "loss"]
