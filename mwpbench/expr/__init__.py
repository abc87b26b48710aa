"""Numbers and expressions: parse, evaluate, print, compare."""
