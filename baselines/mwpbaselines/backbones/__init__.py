"""Backbones score and decode. Each is an encoder and one or more heads, built from shared parts."""

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.beam import Decoded
from mwpbaselines.backbones.interface import Enhancer, Memory, OperatorHook

__all__ = ["Backbone", "Decoded", "Enhancer", "Memory", "OperatorHook"]
