defaults: [shared/online@_here_, _self_]
title: MAPO
citation: >-
  Liang, Norouzi, Berant, Le and Lao (2018), Memory Augmented Policy Optimization for Program
  Synthesis and Semantic Parsing, NeurIPS
version: 1
order: 60
target: mwpbaselines.methods.mapo:Mapo
published_as: wsfl-paper
declares: [mwpbaselines.settings.answers:MapoSettings]
when:
  preset:
    small:
      method: {warm_up: 0.15}
