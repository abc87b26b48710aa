# What a command or a config gets where it names nothing.
preset: small
quick_preset: smoke
published_preset: paper
backbone: gts
method: ori
labelling_method: enum
baselines: {equations: ori, answers: lbf, annotations: reinforce}
