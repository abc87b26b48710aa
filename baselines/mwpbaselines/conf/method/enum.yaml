defaults: [shared/answers@_here_, _self_]
title: ENUM
version: 1
order: 80
target: mwpbaselines.methods.enumerating:Enumerating
notes:
  table: ENUM is this project's own method, not a published one.
  search: >-
    For ENUM each look-up counts as an attempt too, and its formulas are those that it chose in
    training, dated by when they were enumerated.
settings:
  method:
    attempts: 100_000_000_000
    attempts_a_problem: 2_000_000
    tolerance: 1.0e-4
    max_operators: 5
    candidates: 64
    margin: 4.0
    unused_cost: 1.0
    learn_prior: true
    prior_weight: 0.5
    in_loss: 3
    sure: 0.95
    rerankings: 3
    settled_after: 0.45
when:
  dataset:
    mathqa:
      method: {max_operators: 5}
  preset:
    small:
      method: {attempts: 100_000_000_000}
    smoke:
      method: {attempts: 100_000_000_000, attempts_a_problem: 20_000}
stages:
  enumeration:
    target: mwpbaselines.methods.enumerating:enumerate_formulas
    cost: mwpbaselines.cost:enumeration
    gpu: false
    settings:
      - method.attempts
      - method.constants
      - method.extra_operators
      - method.max_operators
      - method.tolerance
      - method.candidates
      - method.margin
      - method.unused_cost
      - decode.max_symbols
limits:
  method.power: {choices: [false]}
  method.max_operators: {min: 0, max: 6}
  method.attempts_a_problem: {min: 0, max: 1_000_000_000_000}
  method.candidates: {min: 1, max: 4096}
  method.margin: {min: 0}
  method.unused_cost: {min: 0, max: 100}
  method.prior_weight: {min: 0, max: 10}
  method.in_loss: {min: 1}
  method.sure: {min: 0, max: 1}
  method.rerankings: {min: 0, max: 1000}
  method.settled_after: {min: 0, max: 1}
