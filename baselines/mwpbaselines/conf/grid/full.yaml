# Every backbone with every published method, on every fold of the four benchmarks.
preset: paper
dataset: [math23k, mawps, svamp, mathqa]
backbone: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed]
method: [ori, leap, leap-ek, wsfl, reinforce, mapo, lbf]
seed: [0, 1, 2, 3, 4]
