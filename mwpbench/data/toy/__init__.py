"""The embedded dataset: short generated stories, so that everything runs without a download."""

from mwpbench.data.toy.problems import SIZES, generate

__all__ = ["SIZES", "generate"]
