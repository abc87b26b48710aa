"""Planning teacher forcing over a batch of trees, so that a whole level is one operation.

A subtree's vector depends only on gold symbols, so all subtrees of one height are merged together.
A goal depends only on its parent and its left sibling's subtree, so all goals of one depth are made
together. A node is named by its place in the flattened [R, T] targets.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.inputs import Array, Targets, length_mask, on_device


@dataclass(frozen=True)
class Merge:
    """Operators of one height. `left` and `right` index the subtree vectors made so far."""

    nodes: Tensor
    left: Tensor
    right: Tensor


@dataclass(frozen=True)
class Level:
    """Nodes of one depth. The next level is their left children, then their right ones."""

    rows: Tensor  # each node's problem
    parents: Tensor  # which of the nodes are operators
    parent_nodes: Tensor
    left_subtrees: Tensor  # each operator's left child, among the subtree vectors


@dataclass(frozen=True)
class TreePlan:
    """The indices for merging subtrees bottom-up, and then making goals top-down."""

    leaves: Tensor  # the first subtree vectors; each Merge appends more
    leaf_rows: Tensor
    merges: list[Merge]
    levels: list[Level]
    nodes: Tensor  # level after level
    mask: Tensor  # [R, T]


def plan_trees(targets: Targets, device: torch.device) -> TreePlan:
    """Group the targets' nodes by height and by depth."""
    count, width = targets.is_operator.shape
    real = length_mask(targets.lengths, width)
    end, _, height = targets.shape()
    first = np.arange(count) * width
    after = (end + first[:, None] + 1).ravel()  # for a left child, this is its sibling
    is_operator, height = targets.is_operator.ravel(), height.ravel()
    problem = np.repeat(targets.rows, width)

    # A subtree that ends its tree is nobody's left sibling, nor part of one.
    needed = np.flatnonzero(real & (end < targets.lengths[:, None] - 1))
    needed = needed[np.argsort(height[needed], kind="stable")]
    place = np.zeros(count * width, dtype=np.int64)
    place[needed] = np.arange(len(needed))
    leaves, *by_height = np.split(needed, np.flatnonzero(np.diff(height[needed])) + 1)
    merges = [(at, place[at + 1], place[after[at + 1]]) for at in by_height]

    levels, by_depth = [], []
    nodes = first
    while len(nodes):
        parents = np.flatnonzero(is_operator[nodes])
        lefts = nodes[parents] + 1
        levels.append((problem[nodes], parents, nodes[parents], place[lefts]))
        by_depth.append(nodes)
        nodes = np.concatenate([lefts, after[lefts]])
    whole = leaves, problem[leaves], np.concatenate(by_depth)
    (leaf_nodes, leaf_rows, in_order), *moved = _in_one_copy([whole, *merges, *levels], device)
    return TreePlan(
        leaves=leaf_nodes,
        leaf_rows=leaf_rows,
        merges=[Merge(*group) for group in moved[: len(merges)]],
        levels=[Level(*group) for group in moved[len(merges) :]],
        nodes=in_order,
        mask=on_device(real, device),
    )


def _in_one_copy(groups: list[tuple[Array, ...]], device: torch.device) -> list[list[Tensor]]:
    """Move groups of indices to the device together, as each copy to a GPU has a fixed cost."""
    arrays = [array for group in groups for array in group]
    pieces = iter(on_device(np.concatenate(arrays), device).split([*map(len, arrays)]))
    return [[next(pieces) for _ in group] for group in groups]
