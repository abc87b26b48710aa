"""Reference implementations of the search kernels.

Trees are nested tuples: a leaf is its id, and a node is (operator, left, right).
"""

import heapq
import math
import operator
from itertools import count

import numpy as np
from hypothesis import strategies as st

ARITHMETIC = [None, operator.add, operator.sub, operator.mul, operator.truediv, math.pow]
NUMBERS = st.sampled_from([0, 0.5, 1, 2, 3, 4, 6, 12, -2, 100, 1e7, 1e200])


def trees(first_leaf, last_symbol, leaves=5):
    return st.recursive(
        st.integers(first_leaf, last_symbol - 1),
        lambda tree: st.tuples(st.integers(1, first_leaf - 1), tree, tree),
        max_leaves=leaves,
    )


def flat(tree):
    return (tree,) if isinstance(tree, int) else (tree[0], *flat(tree[1]), *flat(tree[2]))


def nested(symbols, first_leaf):
    def take(rest):
        symbol = int(next(rest))
        return symbol if symbol >= first_leaf else (symbol, take(rest), take(rest))

    return take(iter(symbols))


def applied(symbol, left, right, guarded=False):
    if left is None or right is None:
        return None
    if guarded and symbol == 4 and right == 1:
        return None
    if guarded and symbol == 5 and (abs(left) >= 1000 or abs(right) >= 10 or 1 in (left, right)):
        return None
    try:
        value = ARITHMETIC[symbol](float(left), float(right))
    except (ArithmeticError, ValueError):
        return None
    return value if abs(value) < (1e8 if guarded else math.inf) else None


def value(tree, values, guarded=False):
    if isinstance(tree, int):
        return None if math.isnan(values[tree]) else float(values[tree])
    return applied(tree[0], *(value(child, values, guarded) for child in tree[1:]), guarded)


def near(found, wanted, tolerance):
    return found is not None and abs(found - wanted) < tolerance


class Fixer:
    """Fixes one problem's trees as LBF does, drawing the same random numbers as the kernel."""

    def __init__(self, values, answer, rules, seed):
        self.values, self.answer, self.rules = values, answer, rules
        self.rng, self.attempts = np.random.RandomState(seed), 0

    def gives_answer(self, symbols):
        self.attempts += 1
        found = value(nested(symbols, self.rules.first_leaf), self.values, guarded=True)
        return near(found, self.answer, self.rules.tolerance)

    def alike(self, symbol):
        first_leaf = self.rules.first_leaf
        return range(first_leaf, len(self.values)) if symbol >= first_leaf else range(1, first_leaf)

    def fix(self, symbols, logp):
        visited = [symbols]
        for done in range(self.rules.rounds):
            is_new = done == 0 or visited[-1] != visited[-2]
            if is_new and (fixed := self.one_step(visited[-1], logp)):
                return fixed
            if done < self.rules.rounds - 1:
                visited.append(self.walk(visited, logp))
        return None

    def one_step(self, symbols, logp):
        if self.gives_answer(symbols):
            return symbols
        order = count()
        queue = [(0.0, next(order), 0, nested(symbols, self.rules.first_leaf), self.answer)]

        def offer(at, tree, target):
            for symbol in self.alike(symbols[at]):
                changed = symbol if isinstance(tree, int) else (symbol, *tree[1:])
                slack = self.rules.tolerance * max(1, abs(target))
                loss = logp[at, symbols[at]] - logp[at, symbol]
                found = value(changed, self.values, guarded=True)
                if symbol != symbols[at] and near(found, target, slack) and loss < math.inf:
                    heapq.heappush(queue, (loss, next(order), at, symbol, None))

        while queue:
            _, _, at, tree, target = heapq.heappop(queue)
            if target is None:
                if self.gives_answer(fixed := (*symbols[:at], tree, *symbols[at + 1 :])):
                    return fixed
                continue
            offer(at, tree, target)
            if isinstance(tree, int):
                continue
            places = at + 1, at + 1 + len(flat(tree[1]))
            for place, child, goal in zip(places, tree[1:], self.wanted(tree, target), strict=True):
                if not abs(goal) < 1e8:
                    continue
                if isinstance(child, int):
                    offer(place, child, goal)
                else:
                    span = range(place, place + len(flat(child)))
                    gain = sum(logp[p].max() - logp[p, symbols[p]] for p in span)
                    heapq.heappush(queue, (-gain, next(order), place, child, goal))
        return None

    def wanted(self, tree, target):
        found = (value(child, self.values, guarded=True) for child in tree[1:])
        t, left, right = np.array([target, *found], dtype=float)
        with np.errstate(all="ignore"):
            root = math.nan if math.isnan(right) else t ** (1 / right)
            return [
                (t - right, t - left),
                (t + right, left - t),
                (t / right, t / left),
                (t * right, left / t),
                (root, np.log(t) / np.log(left)),
            ][tree[0] - 1]

    def walk(self, visited, logp):
        old = visited[-1]
        for _ in range(6):
            changes, new = min(max(int(abs(self.rng.standard_normal())), 1), len(old)), list(old)
            for at, symbol in enumerate(old):
                if self.rng.random_sample() * (len(old) - at) < changes:
                    changes -= 1
                    options = self.alike(symbol)
                    shares = np.cumsum(
                        [1e-6 if s == symbol else np.exp(logp[at, s]) for s in options]
                    )
                    drawn = self.rng.random_sample() * shares[-1]
                    new[at] = options[np.searchsorted(shares, drawn, side="right")]
            gain = sum(logp[at, new[at]] - logp[at, old[at]] for at in range(len(old)))
            if self.rng.random_sample() < math.exp(gain) and tuple(new) not in visited:
                return tuple(new)
        return old


def rewritten(tree, options):
    """Yield the tree with each subtree in turn, in pre-order, replaced by each of its `options`."""
    yield from options(tree)
    if not isinstance(tree, int):
        yield from ((tree[0], left, tree[2]) for left in rewritten(tree[1], options))
        yield from ((tree[0], tree[1], right) for right in rewritten(tree[2], options))


def neighbours(tree, first_leaf, last_symbol, longest):
    operators, leaves = range(1, first_leaf), range(first_leaf, last_symbol)

    def substituted(subtree):
        return (
            leaves if isinstance(subtree, int) else [(other, *subtree[1:]) for other in operators]
        )

    def inserted(subtree):
        pairs = [(symbol, leaf) for symbol in operators for leaf in leaves]
        return [(s, subtree, leaf) for s, leaf in pairs] + [(s, leaf, subtree) for s, leaf in pairs]

    yield from rewritten(tree, substituted)
    yield from rewritten(tree, lambda subtree: () if isinstance(subtree, int) else subtree[1:])
    if len(flat(tree)) + 2 <= longest:
        yield from rewritten(tree, inserted)


def graph_search(starts, problems, last_symbol, longest, rules, nodes, probability):
    """Search one template as WSFL does. Return its nodes in order, attempts and best formula."""
    maxima, expectation, executed = {}, {}, {}

    def execute(tree):
        errors = [(value(tree, values), answer) for values, answer in problems]
        errors = [abs(found - answer) for found, answer in errors if found is not None]
        executed[tree] = (
            sum(error < rules.tolerance for error in errors) / len(problems),
            sum(1 / (1 + 10 * math.log(error + 1)) for error in errors) / len(problems),
        )
        return executed[tree][0] >= 0.9

    def rate(tree):
        accuracy, closeness = executed.get(tree, (0, 0))
        prior = probability(flat(tree)) + rules.length_bonus / len(flat(tree))
        score = prior + rules.beta * closeness if rules.dbs else (prior + accuracy) / 2
        maxima[tree] = [max(known, score) for known in maxima[tree]]

    def add(candidates, inherited):
        solved = False
        for tree in candidates:
            if tree not in maxima and len(maxima) < nodes:
                maxima[tree] = [0, *inherited[:3]]
                solved |= rules.eager and execute(tree)
                rate(tree)
                weighted = zip((0.5, 0.25, 0.15, 0.1), maxima[tree], strict=True)
                expectation[tree] = sum(weight * most for weight, most in weighted)
        return solved

    solved = add(starts, [0] * 4)
    for iteration in range(1, rules.iterations + 1):
        if solved or not expectation:
            break
        tree = max(expectation, key=expectation.get)
        del expectation[tree]
        if not rules.eager:
            if execute(tree) or iteration == rules.iterations:
                break
            rate(tree)
        solved = add(neighbours(tree, rules.first_leaf, last_symbol, longest), maxima[tree])
    hits = [tree for tree in maxima if executed.get(tree, [0])[0]]
    ranked = sorted(hits, key=lambda t: (-executed[t][0], len(flat(t)), -probability(flat(t))))
    return [flat(tree) for tree in maxima], len(executed), flat(ranked[0]) if ranked else None
