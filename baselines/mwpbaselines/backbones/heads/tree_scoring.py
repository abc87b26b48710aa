"""The network of a goal-driven tree decoder, apart from any order of visiting a tree's nodes.

A goal is a vector for the quantity that a node should compute. It attends to the text and picks a
symbol. An operator splits it into two goals; the right one also sees the finished left subtree.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mwpbaselines.backbones.interface import Memory
from mwpbaselines.backbones.layers import Gate
from mwpbaselines.inputs import Symbols
from mwpbaselines.kernels.attention import Attention
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings


@dataclass(frozen=True)
class Source:
    """The encoded text, with what a tree decoder computes from it once per batch."""

    memory: Memory
    roots: Tensor  # [B, h] the root goals
    leaves: Tensor  # [B, constants + K, h] the vectors of the possible leaves
    keys: dict[str, Tensor]  # attention keys, already projected
    attention: Attention | None = None  # over the words, if it is additive


class TreeScorer(nn.Module, ABC):
    """Makes goals and subtree vectors. A subclass supplies the attention and the symbol scores."""

    def __init__(self, symbols: Symbols, settings: ModelSettings, operator_width: int) -> None:
        super().__init__()
        h = settings.hidden
        self.first_leaf = symbols.first_leaf
        self.dropout = Dropout(settings.dropout)
        self.left_goal = Gate(h, h)
        self.right_goal = Gate(2 * h, h)
        self.seeds = Gate(2 * h + operator_width, 2 * h)
        self.merge = Gate(operator_width + 2 * h, h)

    @abstractmethod
    def _source(self, memory: Memory) -> Source:
        """Compute the root goals, leaf vectors and attention keys of a batch."""

    @abstractmethod
    def _operator_vectors(self, operators: Tensor) -> Tensor:
        """Embed operators [R], numbered from 0, for splitting goals and merging subtrees."""

    @abstractmethod
    def _look(self, source: Source, rows: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        """Attend to the text. Return the feature [goal; context] [R, 2h], and weights [R, n]."""

    @abstractmethod
    def _scores(self, source: Source, rows: Tensor, feature: Tensor, table: Tensor) -> Tensor:
        """Score every symbol but END. `table` holds the operators' vectors: [C, d] or [R, C, d]."""

    def _leaf_vectors(self, source: Source, rows: Tensor, symbols: Tensor) -> Tensor:
        index = rows * source.leaves.shape[1] + symbols - self.first_leaf
        return source.leaves.flatten(0, 1).index_select(0, index)

    def _seeds(self, feature: Tensor, operators: Tensor) -> tuple[Tensor, ...]:
        """Split operator nodes into two vectors [R, h], from which their children's goals grow."""
        joined = torch.cat([feature, self._operator_vectors(operators - 1)], -1)
        return self.seeds(self.dropout(joined)).chunk(2, -1)

    def _left(self, seed: Tensor) -> Tensor:
        """Make a left child's goal."""
        return self.left_goal(self.dropout(seed))

    def _right(self, sibling: Tensor, seed: Tensor) -> Tensor:
        """Make a right child's goal, given the subtree vector of its left sibling."""
        return self.right_goal(self.dropout(torch.cat([sibling, seed], -1)))

    def _merged(self, operators: Tensor, left: Tensor, right: Tensor) -> Tensor:
        """Make a subtree's vector from its operator and its children's subtree vectors."""
        joined = torch.cat([self._operator_vectors(operators - 1), left, right], -1)
        return self.merge(self.dropout(joined))
