"""Reference encoders, for one problem."""

from itertools import pairwise
from types import SimpleNamespace

import torch
from torch.nn.functional import leaky_relu

from mwpbaselines.backbones.graph2tree import attribute_words
from mwpbench import Parse
from references.layers import feed_forward, gcn, leaky_weights, matrix


def recurrent(model, words):
    """Run PyTorch's bidirectional layer, and sum the directions of its outputs and final states."""
    outputs, final = model.encoder.rnn(words[None])
    forwards, backwards = outputs[0].chunk(2, -1)
    finals = [part[0::2] + part[1::2] for part in (final if isinstance(final, tuple) else [final])]
    root = forwards[-1] + backwards[0]
    return SimpleNamespace(states=forwards + backwards, root=root, finals=finals)


def plain(model, question, ids):
    return recurrent(model, model.embedding(ids))


def graph2tree(model, question, ids):
    memory, attributes = plain(model, question, ids), attribute_words(question)
    values = dict(zip(question.positions, question.numbers, strict=True))
    words = ["NUM" if at in values else int(word) for at, word in enumerate(ids)]

    def compared(i, j):
        return i == j or (i in values and j in values and values[i] >= values[j])

    def describes(i, j):
        return i in values and j not in values and j in attributes and abs(i - j) < 4

    def in_cell(i, j):
        same = i in attributes and j in attributes and words[i] == words[j]
        return i == j or same or describes(i, j) or describes(j, i)

    graphs = [matrix(len(ids), rule) for rule in (compared, compared, in_cell, in_cell)]
    parts = [gcn(c, memory.states, a) for c, a in zip(model.convolutions, graphs, strict=True)]
    mixed = memory.states + model.norm(torch.cat(parts, 1))
    memory.states = feed_forward(model.feed_forward, mixed)
    return memory


def hms(model, question, ids):
    parse = question.parse or Parse.flat(question.tokens)
    spans = list(pairwise((*parse.clauses, len(ids))))
    carried, states = None, []
    for start, end in spans:
        outputs, carried = model.encoder.rnn(model.embedding(ids[start:end])[None], carried)
        states += sum(outputs[0].chunk(2, -1))

    def fuse(layer, x, others):
        gathered = leaky_weights(layer.attention, x, others) @ torch.stack(others)
        return leaky_relu(layer.combine(torch.cat([gathered, x])))

    def subtree(word):
        children = [subtree(at) for at, head in enumerate(parse.heads) if head == word != at]
        return fuse(model.fuse_children, states[word], children) if children else states[word]

    roots = [at for at, head in enumerate(parse.heads) if at == head]
    placed = [subtree(root) + model.clause_positions[at] for at, root in enumerate(roots)]
    clauses = [fuse(model.fuse_clauses, x, placed) for x in placed]
    states = torch.stack(states)
    return SimpleNamespace(states=states, root=clauses[-1], clauses=clauses, spans=spans)


def multi_ed(model, question, ids):
    tags = model.tag_embedding(torch.tensor(model.annotate(question)["tag"]))
    memory = recurrent(model, torch.cat([model.embedding(ids), tags], 1))
    arcs = set(enumerate(question.parse.heads)) if question.parse else set()
    graph = matrix(len(ids), lambda i, j: abs(i - j) <= 1 or {(i, j), (j, i)} & arcs)
    scale = torch.diag(graph.sum(1) ** -0.5)
    for hop in model.parse_hops:
        heard = torch.relu(gcn(hop.convolve, memory.states, scale @ graph @ scale))
        memory.states = torch.relu(hop.combine(torch.cat([memory.states, heard], 1)))
    return memory


def multi_ed_numbers(model, question, memory):
    values, positions = question.numbers, list(question.positions)
    if values:
        greater = matrix(len(values), lambda i, j: i == j or values[i] > values[j])
        not_greater = matrix(len(values), lambda i, j: values[i] <= values[j])
        x = memory.states[positions]
        for hop in model.number_hops:
            u = torch.relu(gcn(hop.greater, x, greater / greater.sum(1, keepdim=True)))
            v = torch.relu(gcn(hop.not_greater, x, not_greater / not_greater.sum(1, keepdim=True)))
            share = torch.sigmoid(hop.gate(torch.cat([u, v, u + v, u - v], 1)))
            x = torch.relu(hop.combine(torch.cat([x, share * u + (1 - share) * v], 1)))
        memory.states = memory.states.index_add(0, torch.tensor(positions), x)
    memory.root = memory.states.max(0).values
