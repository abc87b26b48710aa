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
    likelihood: free  # or `masked`: under the masks that set a tree's size
    buffer: 10  # formulas kept for a problem; 0 for all
    weighting: clipped  # or `uniform` weights within the buffer
    clip: 0.1  # the buffer's least weight
limits:
  method.weighting: {choices: [clipped, uniform]}
  method.clip: {min: 0, max: 1}
