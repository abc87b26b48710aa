"""Comparing any two systems: cells, runs or files of predictions."""
