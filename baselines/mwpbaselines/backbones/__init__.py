"""The models. A backbone is a word embedder, an encoder, and one or more decoders, its heads."""

from mwpbaselines.backbones.assembly import Predictor
from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.beam import Decoded
from mwpbaselines.backbones.heads.base import Head
from mwpbaselines.backbones.interface import Enhancer, Memory, OperatorHook

__all__ = ["Backbone", "Decoded", "Enhancer", "Head", "Memory", "OperatorHook", "Predictor"]
