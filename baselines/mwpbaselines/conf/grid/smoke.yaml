# Every backbone and method once.
dataset: toy
preset: smoke
backbone: all
method: all
