"""A wave of graph searches. They advance together, so that the policy scores them in one batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.backbones import Backbone, Head, Memory
from mwpbaselines.backbones.beam import beam_search
from mwpbaselines.inputs import END, SYMBOL, Array, on_device
from mwpbaselines.search.graph import (
    GraphRules,
    Graphs,
    Templates,
    admit,
    new_graphs,
    propose,
    prune,
)
from mwpbaselines.settings.neural import DecodeSettings

# More formulas than this are scored in parts, so that a step's tensors stay small.
_FORMULAS_AT_ONCE = {"cpu": 1024, "cuda": 16_384}
_NEARLY_FULL = 0.9


@dataclass(frozen=True)
class SolvedTemplates:
    """The solved templates' formulas, and their texts as the policy encodes them."""

    formulas: Array
    vectors: Tensor


def starting_formulas(
    policy: Backbone, memory: Memory, templates: Templates, solved: SolvedTemplates | None
) -> Array:
    """Return each search's first formulas [S, 3, T]; one that its template rules out is all END.

    They are the first number, the policy's prediction, and the nearest solved template's formula.
    """
    symbols, width = policy.symbols, int(templates.longest.max())
    starts = np.full((len(templates.longest), 3, width), END, SYMBOL)
    starts[:, 0, 0] = np.minimum(symbols.first_slot, templates.last_symbols - 1)
    greedy = DecodeSettings(beam=1, max_symbols=width, grammar=True)
    predicted = beam_search(policy.heads[0], memory, greedy).symbols.cpu().numpy()[:, :width]
    fits = np.count_nonzero(predicted, axis=1) <= templates.longest
    starts[fits, 1] = predicted[fits]
    if solved:
        possible = solved.formulas.max(1) < templates.last_symbols[:, None]
        possible &= np.count_nonzero(solved.formulas, axis=1) <= templates.longest[:, None]
        distances = torch.cdist(memory.root, solved.vectors)
        distances.masked_fill_(on_device(~possible, distances.device), torch.inf)
        nearest, fits = distances.argmin(1).cpu().numpy(), possible.any(1)
        starts[fits, 2] = solved.formulas[nearest[fits], :width]
    return starts


def search_wave(
    head: Head[Any],
    memory: Memory,
    templates: Templates,
    starts: Array,
    rules: GraphRules,
    nodes: int,
    attempts_left: int,
    *,
    pruning: bool = False,
) -> Iterator[Graphs]:
    """Search until each template is solved or out of budget, yielding the graphs each round.

    Without `pruning`, a graph that has its `nodes` takes no more.
    """
    graphs = new_graphs(len(starts), nodes, starts.shape[2])
    while (graphs.ended_at < 0).any():
        new = propose(graphs, templates, rules, starts, attempts_left)
        graphs.probability[new] = mean_probabilities(head, memory, new[0], graphs.formulas[new])
        admit(graphs, rules)
        if pruning:
            for search in np.flatnonzero(graphs.sizes > _NEARLY_FULL * nodes).tolist():
                prune(graphs, search)
        yield graphs


@torch.no_grad()
def mean_probabilities(head: Head[Any], memory: Memory, rows: Array, formulas: Array) -> Array:
    """Average the symbols' probabilities in each formula [R, T], for the problems `rows`."""
    order = np.lexsort((*formulas.T[::-1], rows))
    size = _FORMULAS_AT_ONCE[memory.states.device.type]
    totals = np.empty(len(rows))
    for start in range(0, len(rows), size):
        part = order[start : start + size]
        totals[part] = head.summed_probabilities(
            memory, rows[part], formulas[part].astype(np.int64)
        )
    return totals / np.count_nonzero(formulas, axis=1)
