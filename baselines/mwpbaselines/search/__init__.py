"""Searching for formulas that give an answer: numba kernels, and the code that drives them."""
