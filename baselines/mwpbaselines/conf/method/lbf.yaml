defaults: [shared/online@_here_, _self_]
title: LBF
citation: >-
  Hong, Li, Ciao, Huang and Zhu (2021), Learning by Fixing: Solving Math Word Problems with Weak
  Supervision, AAAI
version: 1
order: 70
target: mwpbaselines.methods.lbf:Lbf
published_as: wsfl-paper
settings:
  method:
    fix_rounds: 50  # tries at each tree; 1 is the one-step fix alone
    memory: true  # keep fixes from one epoch to the next
    buffer: 0  # formulas kept for a problem; 0 for all
    pairs_a_step: 64  # formulas to an optimiser step; 0 for all of a batch's
when:
  preset:
    small:
      method: {warm_up: 0.5, constants_after: 0.5, buffer: 1, pairs_a_step: 0}
    smoke:
      method: {pairs_a_step: 0}
limits:
  method.fix_rounds: {min: 1, max: 10_000}
  method.pairs_a_step: {min: 0}
