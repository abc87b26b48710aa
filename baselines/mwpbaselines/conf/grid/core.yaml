# The cells of `full` with smaller models and one seed, which is enough for effects over backbones.
preset: medium
dataset: [math23k, mawps, svamp, mathqa]
backbone: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed]
method: [ori, leap, leap-ek, wsfl, reinforce, mapo, lbf]
seed: 0
