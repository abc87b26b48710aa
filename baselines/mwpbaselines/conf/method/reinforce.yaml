defaults: [shared/online@_here_, _self_]
title: REINFORCE
citation: >-
  Williams (1992), Simple Statistical Gradient-Following Algorithms for Connectionist
  Reinforcement Learning, Machine Learning
version: 2
loads_versions: [1]
order: 50
target: mwpbaselines.methods.reinforce:Reinforce
published_as: wsfl-paper
declares: [mwpbaselines.settings.answers:ReinforceSettings]
retired:  # only version 1 read these
  - {method.draws: 0, method.likelihood: free, method.warm_up: 0.05, method.constants_after: 0.01}
  - {preset: [small], method.warm_up: 0.15}
