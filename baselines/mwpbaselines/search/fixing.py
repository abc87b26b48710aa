"""LBF's fixes (Hong et al., 2021): changing a tree's symbols, not its shape, to reach an answer."""

import math
from typing import NamedTuple

import numpy as np

from mwpbaselines.inputs import END, Array
from mwpbaselines.kernels.compiling import kernel, nonliteral, subroutine
from mwpbaselines.search.formulas import (
    ADD,
    DIVIDE,
    MULTIPLY,
    POWER,
    SUBTRACT,
    apply,
    length_of,
    subtree_end,
)

_LARGEST, _LARGEST_BASE, _LARGEST_EXPONENT = 1e8, 1000, 10
_PROPOSALS = 6
_STAYING = 1e-6  # the weight of the current symbol when a position is drawn again


class FixRules(NamedTuple):
    """The first leaf's id, the tolerance for an answer, and the most rounds to spend on a tree."""

    first_leaf: int
    tolerance: float
    rounds: int


class _Work(NamedTuple):
    """Scratch arrays for fixing one tree."""

    rights: Array  # each operator's right child
    nodes: Array  # each node's value
    checked: Array  # likewise, of a fix that is being checked
    queue: Array  # rows of a priority, a position, a new symbol or else END, and a target
    left: Array  # [1] the attempts that may still be made


@kernel
def fix_trees(
    trees: Array,
    logp: Array,
    problems: Array,
    values: Array,
    answers: Array,
    roundings: Array,
    rules: FixRules,
    attempts_left: int,
    seed: int,
) -> tuple[Array, int]:
    """Fix `trees` [R, T] in place, under their steps' log-probabilities [R, T, V].

    Each round tries a one-symbol fix, and failing that takes a random step. A problem's trees are
    adjacent, and those after its first fix are skipped. Return the attempts made when each tree was
    fixed (0 if it was not), and the total.
    """
    np.random.seed(seed)
    count, width = trees.shape
    work = _Work(
        np.empty(width, np.int64),
        np.empty(width),
        np.empty(width),
        np.empty((width * logp.shape[2] + 1, 4)),
        np.full(1, attempts_left),
    )
    visited = np.empty((rules.rounds, width), trees.dtype)
    fixed_at, last_fixed = np.zeros(count, np.int64), -1
    for row in range(count):
        problem, tree = problems[row], trees[row, : length_of(trees[row])]
        if problem == last_fixed:
            continue
        for position in range(len(tree)):
            if tree[position] < rules.first_leaf:
                work.rights[position] = subtree_end(tree, position + 1, rules.first_leaf)
        own = FixRules(rules.first_leaf, rules.tolerance + roundings[problem], rules.rounds)
        moved = True
        for done in range(rules.rounds):
            if moved and _one_step(tree, logp[row], values[problem], answers[problem], own, work):
                fixed_at[row], last_fixed = attempts_left - work.left[0], problem
                break
            if not work.left[0] or done == rules.rounds - 1:
                break
            for position in range(len(tree)):
                visited[done, position] = tree[position]
            moved = _walk(tree, logp[row], rules.first_leaf, visited[: done + 1])
    return fixed_at, attempts_left - work.left[0]


@subroutine
def _guarded(operator: int, left: float, right: float) -> float:
    """Apply an operator, but give NaN for huge values and for no-ops such as dividing by 1."""
    if operator == DIVIDE and right == 1:
        return math.nan
    if operator == POWER and (
        abs(left) >= _LARGEST_BASE or abs(right) >= _LARGEST_EXPONENT or left == 1 or right == 1
    ):
        return math.nan
    value = apply(operator, left, right)
    return value if abs(value) < _LARGEST else math.nan


@subroutine
def _execute(tree: Array, values: Array, first_leaf: int, work: _Work, nodes: Array) -> float:
    work.left[0] -= 1
    for at in range(len(tree) - 1, -1, -1):
        if tree[at] >= first_leaf:
            nodes[at] = values[tree[at]]
        else:
            nodes[at] = _guarded(tree[at], nodes[at + 1], nodes[work.rights[at]])
    return nodes[0]


@subroutine
def _wanted(operator: int, target: float, left: float, right: float) -> tuple[float, float]:
    """Return the value that each child needs for the node to reach `target`, the other fixed."""
    if operator == ADD:
        return target - right, target - left
    if operator == SUBTRACT:
        return target + right, left - target
    if operator == MULTIPLY:
        return target / right, target / left
    if operator == DIVIDE:
        return target * right, left / target
    return apply(POWER, target, 1 / right), np.log(target) / np.log(left)


@subroutine
def _class_of(symbol: int, first_leaf: int, symbols: int) -> tuple[int, int]:
    """Return the range of ids that may replace a symbol: all leaves, or all operators."""
    return (first_leaf, symbols) if symbol >= first_leaf else (ADD, first_leaf)


@subroutine
def _most_to_gain(tree: Array, logp: Array, start: int, first_leaf: int) -> float:
    """Bound the log-probability that changing symbols in the subtree at `start` could add."""
    gain = 0.0
    for at in range(start, subtree_end(tree, start, first_leaf)):
        best = -math.inf
        for symbol in range(logp.shape[1]):
            best = max(best, logp[at, symbol])
        gain += best - logp[at, tree[at]]
    return gain


@subroutine
def _push(queue: Array, size: int, priority: float, at: int, symbol: int, target: float) -> int:
    queue[size, 0], queue[size, 1], queue[size, 2], queue[size, 3] = priority, at, symbol, target
    return size + 1


@subroutine
def _one_step(
    tree: Array, logp: Array, values: Array, answer: float, rules: FixRules, work: _Work
) -> bool:
    """Make the likeliest one-symbol change that gives the answer, if needed. Return success."""
    first_leaf, nodes, queue = rules.first_leaf, work.nodes, work.queue
    if not work.left[0]:
        return False
    if abs(_execute(tree, values, first_leaf, work, nodes) - answer) < rules.tolerance:
        return True
    size = _push(queue, nonliteral(0), 0.0, nonliteral(0), nonliteral(END), answer)
    while work.left[0]:
        top, priority = -1, -math.inf
        for entry in range(size):
            if queue[entry, 0] > priority:
                top, priority = entry, queue[entry, 0]
        if top < 0:
            break
        queue[top, 0] = -math.inf
        at, symbol, target = int(queue[top, 1]), int(queue[top, 2]), queue[top, 3]
        old = tree[at]
        if symbol != END:
            tree[at] = symbol
            value = _execute(tree, values, first_leaf, work, work.checked)
            if abs(value - answer) < rules.tolerance:
                return True
            tree[at] = old
            continue
        size = _offer(tree, logp, values, at, target, rules, work, size)
        if old >= first_leaf:
            continue
        children = at + 1, work.rights[at]
        targets = _wanted(old, target, nodes[children[0]], nodes[children[1]])
        for side in range(2):
            child, wanted = children[side], targets[side]
            if not abs(wanted) < _LARGEST:
                continue
            if tree[child] >= first_leaf:
                size = _offer(tree, logp, values, child, wanted, rules, work, size)
            else:
                gain = _most_to_gain(tree, logp, child, first_leaf)
                size = _push(queue, size, gain, child, nonliteral(END), wanted)
    return False


@subroutine
def _offer(
    tree: Array,
    logp: Array,
    values: Array,
    at: int,
    target: float,
    rules: FixRules,
    work: _Work,
    size: int,
) -> int:
    """Queue the symbols that would bring the node `at` near its target."""
    old = tree[at]
    first, last = _class_of(old, rules.first_leaf, logp.shape[1])
    for symbol in range(first, last):
        if old >= rules.first_leaf:
            value = values[symbol]
        else:
            value = _guarded(symbol, work.nodes[at + 1], work.nodes[work.rights[at]])
        if symbol != old and abs(value - target) < rules.tolerance * max(1.0, abs(target)):
            size = _push(work.queue, size, logp[at, symbol] - logp[at, old], at, symbol, target)
    return size


@subroutine
def _redraw(logp: Array, old: int, first_leaf: int) -> int:
    """Sample a replacement for a symbol from its class, by the model's probabilities."""
    first, last = _class_of(old, first_leaf, len(logp))
    total = 0.0
    for symbol in range(first, last):
        total += _STAYING if symbol == old else math.exp(logp[symbol])
    left = np.random.random() * total
    for symbol in range(first, last):
        left -= _STAYING if symbol == old else math.exp(logp[symbol])
        if left < 0:
            return symbol
    return old


@subroutine
def _walk(tree: Array, logp: Array, first_leaf: int, visited: Array) -> bool:
    """Try a Metropolis step to a tree not yet `visited`, whose last row is the current tree."""
    for _ in range(_PROPOSALS):
        changes, gain = min(max(int(abs(np.random.standard_normal())), 1), len(tree)), 0.0
        for at in range(len(tree)):  # each set of that many positions is equally likely
            if np.random.random() * (len(tree) - at) < changes:
                changes -= 1
                tree[at] = _redraw(logp[at], tree[at], first_leaf)
                gain += logp[at, tree[at]] - logp[at, visited[-1, at]]
        if np.random.random() < math.exp(gain) and not _is_among(tree, visited):
            return True
        for at in range(len(tree)):
            tree[at] = visited[-1, at]
    return False


@subroutine
def _is_among(tree: Array, others: Array) -> bool:
    for row in range(len(others)):
        at = 0
        while at < len(tree) and tree[at] == others[row, at]:
            at += 1
        if at == len(tree):
            return True
    return False
