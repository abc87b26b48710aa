"""Deciding whether a prediction is right, and reading the answer from a written response."""
