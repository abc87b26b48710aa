# The quick start.
dataset: toy
preset: small
backbone: [seq2seq, gts]
method: ori
seed: [0, 1, 2]
