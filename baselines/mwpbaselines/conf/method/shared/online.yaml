# What REINFORCE, MAPO and LBF have in common.
defaults: [answers@_here_, _self_]
settings:
  method:
    tolerance: 1.0e-5  # how near the answer a formula must come, in the search
    # The share of the epochs in which chance shapes the trees of five symbols, and samples reuse no
    # leaf.
    warm_up: 0.05
    constants_after: 0.01  # the share of the epochs in which no constant is explored
when:
  preset:
    paper:
      train: {epochs: 100}
    small:
      method: {warm_up: 0.15}
limits:
  method.warm_up: {min: 0, max: 1}
  method.constants_after: {min: 0, max: 1}
  method.buffer: {min: 0}
  method.likelihood: {choices: [masked, free]}
