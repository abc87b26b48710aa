"""Decoders. Two write trees from a stack of goals, and two write sequences."""
