"""What a model is given: words and symbols as ids, batches of problems, and target trees.

Shapes, here and in every package: B problems, n tokens, K numbers, R expressions or hypotheses,
T symbols, V the symbol set, C operators, e the embedding size and h the hidden size.
"""

from mwpbaselines.arrays import Array, length_mask, on_device
from mwpbaselines.inputs.batch import Batch, Examples, Features, ProblemTable
from mwpbaselines.inputs.embedder import WordEmbedder
from mwpbaselines.inputs.symbols import END, SYMBOL, Symbols
from mwpbaselines.inputs.targets import Targets, TargetTable
from mwpbaselines.inputs.vocabulary import PAD, Vocabulary

__all__ = [
    "END",
    "PAD",
    "SYMBOL",
    "Array",
    "Batch",
    "Examples",
    "Features",
    "ProblemTable",
    "Symbols",
    "TargetTable",
    "Targets",
    "Vocabulary",
    "WordEmbedder",
    "length_mask",
    "on_device",
]
