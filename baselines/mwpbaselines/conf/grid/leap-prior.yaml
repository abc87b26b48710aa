# Figure 4 of the LeAp paper: accuracy against the share of the knowledge base that is known.
preset: paper
dataset: [math23k, mawps-1921, svamp]
backbone: [seq2seq, gts, graph2tree]
method: [ori, leap]
method.alpha: [0, 0.2, 0.4, 0.6]
seed: [0, 1, 2, 3, 4]
