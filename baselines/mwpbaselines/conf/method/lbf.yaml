defaults: [shared/online@_here_, _self_]
title: LBF
citation: >-
  Hong, Li, Ciao, Huang and Zhu (2021), Learning by Fixing: Solving Math Word Problems with Weak
  Supervision, AAAI
version: 1
order: 70
target: mwpbaselines.methods.lbf:Lbf
published_as: wsfl-paper
declares: [mwpbaselines.settings.answers:LbfSettings]
when:
  preset:
    small:
      method: {warm_up: 0.5, constants_after: 0.5, buffer: 1, pairs_a_step: 0}
    smoke:
      method: {pairs_a_step: 0}
cases:
  # On these, the attempts can run out before half of the epochs have passed.
  - {preset: [small], dataset: [mathqa, own], method.follow_budget: true}
