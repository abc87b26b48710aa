"""WSFL's formula graphs (Wu and Nakayama, 2022), for S searches that advance together.

A node is a formula, and its neighbours are one edit away. A search expands the node with the
highest expectation. A round is `propose`, the policy's scoring of the new nodes, and `admit`.
"""

import math
from typing import NamedTuple

import numpy as np

from mwpbaselines.inputs import END, SYMBOL, Array
from mwpbaselines.kernels.compiling import kernel, nonliteral, subroutine
from mwpbaselines.search.formulas import ADD, length_of, subtree_end, value_of

SOLVED = 0.9  # the share of a template's problems at which its search stops
_WEIGHTS = (0.5, 0.25, 0.15, 0.1)  # of the best score within 0, 1, 2 and 3 edits
_UNSCORED = -1.0


class Templates(NamedTuple):
    """The S templates searched. Template s has the problems `starts[s]` to `starts[s + 1]`."""

    values: Array
    answers: Array
    roundings: Array  # of the answers, which widen the tolerance
    starts: Array
    last_symbols: Array  # [S] one past the id of its last number
    longest: Array  # [S] the most symbols that a formula may have


class GraphRules(NamedTuple):
    """The settings of a graph search. `dbs` turns on the difference-based score, times `beta`."""

    first_leaf: int
    tolerance: float
    iterations: int
    dbs: bool
    beta: float
    length_bonus: bool
    eager: bool  # whether a neighbour is executed as soon as it is proposed


class Graphs(NamedTuple):
    """S graphs with room for N nodes. Edges are not kept, as only a new node reads its parent."""

    formulas: Array  # [S, N, T]
    table: Array  # [S, 2N or more] a hash table of nodes, counted from 1
    accuracy: Array  # [S, N] NaN until it is executed
    closeness: Array  # [S, N] the difference-based score
    probability: Array  # [S, N]
    maxima: Array  # [S, N, 4] the best score known within each number of edges
    expectation: Array  # [S, N] -inf once it is explored
    sizes: Array  # [S] how many nodes there are
    admitted: Array  # [S] and how many of those have been through `admit`
    explored: Array  # [S] the node whose neighbours the others are, or -1
    iterations: Array  # [S]
    ended_at: Array  # [S] the count of attempts at which the search ended, or -1
    attempts: Array  # [1] the formulas executed so far, by all the searches


def new_graphs(searches: int, nodes: int, width: int) -> Graphs:
    """Allocate empty graphs, each with room for `nodes` formulas of up to `width` symbols."""
    return Graphs(
        formulas=np.empty((searches, nodes, width), SYMBOL),
        table=np.zeros((searches, 1 << (2 * nodes).bit_length()), np.int32),
        accuracy=np.empty((searches, nodes)),
        closeness=np.empty((searches, nodes)),
        probability=np.empty((searches, nodes)),
        maxima=np.empty((searches, nodes, len(_WEIGHTS))),
        expectation=np.empty((searches, nodes)),
        sizes=np.full(searches, 0),
        admitted=np.full(searches, 0),
        explored=np.full(searches, -1),
        iterations=np.full(searches, 0),
        ended_at=np.full(searches, -1),
        attempts=np.full(1, 0),
    )


@kernel
def propose(
    graphs: Graphs, templates: Templates, rules: GraphRules, starts: Array, attempts_left: int
) -> tuple[Array, Array]:
    """Take each live search one iteration on; return the searches and nodes that need scoring.

    A search's first round only adds its starting formulas, `starts` [S, ·, T].
    """
    width = graphs.formulas.shape[2]
    stack, edited = np.empty(width), np.empty(width, SYMBOL)
    count = 0
    for search in range(len(graphs.sizes)):
        if graphs.ended_at[search] >= 0:
            continue
        first, over = graphs.sizes[search], False
        if not first:
            for row in range(starts.shape[1]):
                if starts[search, row, 0] != END:
                    _add(graphs, search, starts[search, row])
        else:
            node = _argmax(graphs.expectation[search, :first])
            over = node < 0 or graphs.attempts[0] >= attempts_left
            if not over:
                graphs.explored[search], graphs.expectation[search, node] = node, -math.inf
                graphs.iterations[search] += 1
                if not rules.eager:
                    over = _execute(graphs, templates, rules, search, node, stack) >= SOLVED
                    _rate(graphs, rules, search, node)
                    over |= graphs.iterations[search] == rules.iterations
            if not over:
                _add_neighbours(graphs, templates, rules.first_leaf, search, node, edited)
        if rules.eager:
            last = min(graphs.sizes[search], first + attempts_left - graphs.attempts[0])
            graphs.sizes[search] = last
            for node in range(first, last):
                over |= _execute(graphs, templates, rules, search, node, stack) >= SOLVED
            over |= graphs.iterations[search] == rules.iterations or not last
        if over:
            graphs.ended_at[search] = graphs.attempts[0]
        count += graphs.sizes[search] - first

    searches, nodes, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for search in range(len(graphs.sizes)):
        for node in range(graphs.admitted[search], graphs.sizes[search]):
            # In a search that is over, a probability can only break a tie between hits.
            if graphs.ended_at[search] < 0 or graphs.accuracy[search, node] > 0:
                searches[count], nodes[count] = search, node
                count += 1
    return searches[:count], nodes[:count]


@kernel
def admit(graphs: Graphs, rules: GraphRules) -> None:
    """Give the new nodes, whose `probability` is now known, their expectations."""
    for search in range(len(graphs.sizes)):
        parent = graphs.explored[search]
        for node in range(graphs.admitted[search], graphs.sizes[search]):
            maxima = graphs.maxima[search, node]
            for distance in range(len(_WEIGHTS)):
                inherits = distance and parent >= 0
                maxima[distance] = graphs.maxima[search, parent, distance - 1] if inherits else 0.0
            _rate(graphs, rules, search, node)
            expectation = 0.0
            for distance in range(len(_WEIGHTS)):
                expectation += _WEIGHTS[distance] * maxima[distance]
            graphs.expectation[search, node] = expectation
        graphs.admitted[search] = graphs.sizes[search]


def prune(graphs: Graphs, search: int) -> None:
    """Free half a graph's room, by dropping the unexplored nodes with the lowest expectations.

    Expectations never change, so those would not have been explored for as many iterations as
    there are nodes left.
    """
    size, room = graphs.sizes[search], graphs.formulas.shape[1]
    expectation = graphs.expectation[search, :size]
    needed = np.isneginf(expectation) | (graphs.accuracy[search, :size] > 0)
    order = np.lexsort((-expectation, ~needed))
    kept = np.sort(order[: max(needed.sum(), room // 2)])
    columns = graphs.accuracy, graphs.closeness, graphs.probability, graphs.maxima
    saved = [(column, column[search, kept]) for column in (*columns, graphs.expectation)]
    graphs.table[search], graphs.sizes[search], graphs.admitted[search] = 0, 0, len(kept)
    _add_all(graphs, search, graphs.formulas[search, kept])
    for column, values in saved:
        column[search, : len(kept)] = values


@kernel
def _add_all(graphs: Graphs, search: int, formulas: Array) -> None:
    for row in range(len(formulas)):
        _add(graphs, search, formulas[row])


def best_node(graphs: Graphs, search: int) -> int | None:
    """Pick the most accurate executed formula; of those the shortest, then the most probable."""
    hits = np.flatnonzero(graphs.accuracy[search, : graphs.sizes[search]] > 0)
    if not len(hits):
        return None
    lengths = np.count_nonzero(graphs.formulas[search, hits], axis=1)
    keys = -graphs.probability[search, hits], lengths, -graphs.accuracy[search, hits]
    return int(hits[np.lexsort(keys)[0]])


@subroutine
def _argmax(expectations: Array) -> int:
    best, most = -1, -math.inf
    for node in range(len(expectations)):
        if expectations[node] > most:
            best, most = node, expectations[node]
    return best


@subroutine
def _execute(
    graphs: Graphs, templates: Templates, rules: GraphRules, search: int, node: int, stack: Array
) -> float:
    """Execute a node on its template's problems. Store its closeness, and return its accuracy."""
    first, last = templates.starts[search], templates.starts[search + 1]
    formula, hits, closeness = graphs.formulas[search, node], 0, 0.0
    for problem in range(first, last):
        value = value_of(formula, templates.values[problem], rules.first_leaf, stack)
        error = abs(value - templates.answers[problem])
        if math.isfinite(error):
            hits += error < rules.tolerance + templates.roundings[problem]
            closeness += 1 / (1 + 10 * math.log(error + 1))
    graphs.attempts[0] += 1
    graphs.closeness[search, node] = closeness / (last - first)
    graphs.accuracy[search, node] = hits / (last - first)
    return graphs.accuracy[search, node]


@subroutine
def _rate(graphs: Graphs, rules: GraphRules, search: int, node: int) -> None:
    """Score a node, and raise its maxima to that score."""
    score = graphs.probability[search, node]
    if rules.length_bonus:
        score += 1 / length_of(graphs.formulas[search, node])
    if not math.isnan(graphs.accuracy[search, node]):
        closeness, accuracy = graphs.closeness[search, node], graphs.accuracy[search, node]
        score += rules.beta * closeness if rules.dbs else accuracy
    if not rules.dbs:
        score /= 2
    for distance in range(len(_WEIGHTS)):
        graphs.maxima[search, node, distance] = max(graphs.maxima[search, node, distance], score)


@subroutine
def _add(graphs: Graphs, search: int, formula: Array) -> None:
    """Add a formula as a node, unless the graph already has it or is full."""
    node, width = graphs.sizes[search], len(formula)
    if node == graphs.formulas.shape[1]:
        return
    key = 0
    for at in range(width):
        key = (key * 1_000_003 + formula[at]) & 0xFFFF_FFFF_FF
    mask = graphs.table.shape[1] - 1
    slot = (key * 4_194_301 >> 17) & mask
    while graphs.table[search, slot]:
        other, at = graphs.table[search, slot] - 1, 0
        while at < width and graphs.formulas[search, other, at] == formula[at]:
            at += 1
        if at == width:
            return
        slot = (slot + 1) & mask
    for at in range(width):
        graphs.formulas[search, node, at] = formula[at]
    graphs.table[search, slot] = graphs.sizes[search] = node + 1
    graphs.accuracy[search, node], graphs.probability[search, node] = math.nan, _UNSCORED


@subroutine
def _append(edited: Array, at: int, formula: Array, first: int, last: int) -> int:
    """Copy `formula[first:last]` into `edited` at `at`, and return the position after it."""
    for position in range(first, last):
        edited[at + position - first] = formula[position]
    return at + last - first


@subroutine
def _add_neighbours(
    graphs: Graphs, templates: Templates, first_leaf: int, search: int, node: int, edited: Array
) -> None:
    """Add the formulas one edit from a node: substitutions, then deletions, then insertions."""
    formula, last_symbol = graphs.formulas[search, node], templates.last_symbols[search]
    length, width, zero = length_of(formula), len(edited), nonliteral(0)
    if graphs.sizes[search] == graphs.formulas.shape[1]:
        return
    for at in range(length):
        _append(edited, zero, formula, zero, width)
        is_leaf = formula[at] >= first_leaf
        for symbol in range(first_leaf, last_symbol) if is_leaf else range(ADD, first_leaf):
            edited[at] = symbol
            _add(graphs, search, edited)
    for at in range(length):
        if formula[at] < first_leaf:
            middle = subtree_end(formula, at + 1, first_leaf)
            end = subtree_end(formula, at, first_leaf)
            for first, last in (at + 1, middle), (middle, end):
                _append(edited, zero, formula, zero, at)
                kept = _append(edited, at, formula, first, last)
                for position in range(_append(edited, kept, formula, end, width), width):
                    edited[position] = END
                _add(graphs, search, edited)
    if length + 2 > templates.longest[search]:
        return
    for at in range(length):
        end = subtree_end(formula, at, first_leaf)
        _append(edited, zero, formula, zero, at)
        _append(edited, end + 2, formula, end, width - 2)
        for subtree_at, leaf_at in (at + 1, end + 1), (at + 2, at + 1):
            _append(edited, subtree_at, formula, at, end)
            for operator in range(ADD, first_leaf):
                for leaf in range(first_leaf, last_symbol):
                    edited[at], edited[leaf_at] = operator, leaf
                    _add(graphs, search, edited)
