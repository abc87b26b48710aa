defaults: [shared/online@_here_, _self_]
title: MAPO
citation: >-
  Liang, Norouzi, Berant, Le and Lao (2018), Memory Augmented Policy Optimization for Program
  Synthesis and Semantic Parsing, NeurIPS
version: 1
order: 60
target: mwpbaselines.methods.mapo:Mapo
published_as: wsfl-paper
settings:
  method:
    likelihood: free
    buffer: 10
    weighting: clipped
    clip: 0.1
limits:
  method.weighting: {choices: [clipped, uniform]}
  method.clip: {min: 0, max: 1}
