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
    respell: false  # as for ORI
    knowledge: auto  # a knowledge base's name, your file, or none
    semantics: true  # use the semantics-enhanced module
    reasoning: true  # use the reasoning-enhanced module
    dropout: 0.5  # in those modules
    alpha: 0.2  # the share of the knowledge base's pairs that the prior knows
    prior: 0.1  # the prior probability of an edge
    known_prior: 0.5  # and of a known one
    prior_weight: 0.1  # the weight of each of the prior's terms in the loss
    first_temperature: 0.5  # of the relaxed samples, in the first epoch
    last_temperature: 0.1  # and in the last
    test_edges: threshold  # outside training an edge is 0 or 1; or `expected`, its probability
    prior_words: all  # or `base`: the prior and the ranking cover only the knowledge base's words
    directed: false  # known edges have a direction
    operator_weight_fall: 0.0  # the share of its weight that the word-operator term loses
    normalise: true  # scale an operator's edges to sum to 1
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
