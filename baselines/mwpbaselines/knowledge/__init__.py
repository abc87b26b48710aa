"""LeAp (Liu et al., 2023): a graph of words and operators, and the modules that apply it."""
