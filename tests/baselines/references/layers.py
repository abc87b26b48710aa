"""Reference layers, written from their equations."""

import torch
from torch.nn.functional import leaky_relu


def gate(layer, *parts):
    value, share = layer.linear(torch.cat(parts)).chunk(2)
    return torch.tanh(value) * torch.sigmoid(share)


def scores(layer, query, keys, squash=torch.tanh):
    weight = torch.cat([layer.query.weight, layer.key.weight], 1)
    joined = [torch.cat([query, key]) for key in keys]
    return torch.cat([layer.vector(squash(weight @ x + layer.query.bias)) for x in joined])


def leaky_weights(layer, query, keys):
    return scores(layer, query, keys, leaky_relu).softmax(0)


def gcn(layer, x, graph):
    return layer.second(graph @ torch.relu(layer.first(graph @ x)))


def feed_forward(layer, x):
    return x + layer.second(torch.relu(layer.first(x)))


def matrix(size, linked):
    rows = [[bool(linked(i, j)) for j in range(size)] for i in range(size)]
    return torch.tensor(rows, dtype=torch.float64)
