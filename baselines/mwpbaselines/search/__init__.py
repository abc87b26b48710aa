"""Searching for formulas that give an answer: compiled kernels, and the code that drives them."""
