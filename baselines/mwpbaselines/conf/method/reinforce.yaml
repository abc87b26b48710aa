defaults: [shared/online@_here_, _self_]
title: REINFORCE
citation: >-
  Williams (1992), Simple Statistical Gradient-Following Algorithms for Connectionist
  Reinforcement Learning, Machine Learning
version: 2
unstated_version: 1
order: 50
target: mwpbaselines.methods.reinforce:Reinforce
published_as: wsfl-paper
settings:
  method:
    likelihood: free  # with no draws: as for MAPO
    baseline: others  # the mean reward of the problem's other draws, a moving `average`, or `none`
    pretrain: none  # or `annotations`
    pretrain_share: 0.5  # the share of the epochs spent on those alone
    # Trees sampled freely for a problem. With 0 it samples one of each set size, as MAPO does, and
    # only then do warm_up and constants_after apply.
    draws: 4
neutral:
  method.draws: 0
limits:
  method.draws: {min: 0, max: 64}
  method.baseline: {choices: [none, average, others]}
  method.pretrain: {choices: [none, annotations]}
  method.pretrain_share: {min: 0, max: 1}
