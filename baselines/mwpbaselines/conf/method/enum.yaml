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
declares: [mwpbaselines.settings.answers:EnumSettings]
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
