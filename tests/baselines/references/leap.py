"""LeAp's equations 2, 7 and 9, with each edge at its probability."""

import torch
from torch.nn.functional import elu

from references.layers import feed_forward, gcn, matrix


def norm(layer, x):
    centred = x - x.mean(-1, keepdim=True)
    return layer.weight * centred / (centred.square().sum(-1, True) + 1e-6).sqrt() + layer.bias


def probabilities(network, lefts, rights):
    joined = torch.stack([torch.stack([torch.cat([a, b]) for b in rights]) for a in lefts])
    return torch.sigmoid(network.output(elu(network.second(elu(network.first(joined))))))[..., 0]


def edges(model, ids):
    """Return the word edges [n, n] and the operator edges [C, n]."""
    graph, words = model.enhancer.graph, model.embedding(ids)
    operators = model.heads[0].operator_table
    if hasattr(graph, "pairs"):
        pairs = {frozenset(pair) for pair in graph.pairs.ids.tolist()}
        related = matrix(len(ids), lambda i, j: i == j or {int(ids[i]), int(ids[j])} in pairs)
        return related, related.new_ones(len(operators), len(ids))
    return (
        probabilities(graph.word_pairs, words, words),
        probabilities(graph.operator_pairs, words, operators).T,
    )


def semantics(module, states, word_edges):
    mixed = states + norm(module.norm, gcn(module.convolve, states, word_edges))
    return feed_forward(module.feed_forward, mixed)


def reasoning(module, states, word_edges, operator_edges, hidden, attention, table):
    joined = torch.cat([torch.outer(attention, hidden), states], 1)
    words = joined + norm(module.word_norm, gcn(module.convolve, joined, word_edges))
    totals = operator_edges.sum(1, keepdim=True).clamp(min=1e-6)
    shares = operator_edges / totals if module._normalise else operator_edges
    gathered = norm(module.gathered_norm, torch.relu(module.gather(shares @ words)))
    change = torch.relu(module.update(torch.cat([gathered, table], 1)))
    return table + norm(module.update_norm, change)
