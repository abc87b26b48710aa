# What a command or a config gets where it names nothing.
backbone: gts
method: ori
labelling_method: enum
baselines: {equations: ori, answers: lbf, annotations: reinforce}
