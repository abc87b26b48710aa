# What REINFORCE, MAPO and LBF have in common.
defaults: [answers@_here_, _self_]
when:
  preset:
    paper:
      train: {epochs: 100}
