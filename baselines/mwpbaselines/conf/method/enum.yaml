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
    attempts: 100_000_000_000  # the search's budget
    attempts_a_problem: 2_000_000  # the most that one problem may take
    tolerance: 1.0e-4  # how near the answer a formula must come, in the search
    max_operators: 5  # the most in any formula
    candidates: 64  # formulas kept for a problem
    margin: 4.0  # how much dearer than the cheapest they may be
    unused_cost: 1.0  # of leaving a number unused
    learn_prior: true  # or take the prior from the costs alone
    prior_weight: 0.5  # the prior's power, beside the model
    in_loss: 3  # the most candidates in a problem's loss
    # The belief that a problem's best candidate needs before it is trained on. At least half of the
    # problems start at once; at 0, all do.
    sure: 0.95
    rerankings: 3  # how many there are
    settled_after: 0.45  # the share of the epochs after which the last comes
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
