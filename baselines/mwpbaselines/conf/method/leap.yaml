title: LeAp
citation: >-
  Liu, Huang, Zhai and Liu (2023), Learning by Applying: A General Framework for Mathematical
  Reasoning via Enhancing Explicit Knowledge Learning, AAAI
version: 1
order: 20
baseline: ori
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
target: mwpbaselines.methods.leap:Leap
published_as: leap-paper
settings:
  method:
    respell: false
    knowledge: auto
    semantics: true
    reasoning: true
    dropout: 0.5
    alpha: 0.2
    prior: 0.1
    known_prior: 0.5
    prior_weight: 0.1
    first_temperature: 0.5
    last_temperature: 0.1
    test_edges: threshold
    prior_words: all
    directed: false
    operator_weight_fall: 0.0
    normalise: true
neutral:
  method.respell: false
  method.prior_words: all
  method.directed: false
  method.operator_weight_fall: 0.0
  method.normalise: true
limits:
  method.dropout: {min: 0, max: 0.95}
  method.alpha: {min: 0, max: 1}
  method.prior: {min: 0.0001, max: 0.9999}
  method.known_prior: {min: 0.0001, max: 0.9999}
  method.prior_weight: {min: 0}
  method.first_temperature: {min: 0.001}
  method.last_temperature: {min: 0.001}
  method.test_edges: {choices: [threshold, expected]}
  method.prior_words: {choices: [all, base]}
  method.operator_weight_fall: {min: 0, max: 1}
