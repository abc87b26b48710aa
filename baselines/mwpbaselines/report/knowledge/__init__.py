"""Analyses of knowledge bases, and of the graphs of words that methods learn."""
