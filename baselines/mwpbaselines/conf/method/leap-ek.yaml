title: LeAp-EK
citation: >-
  Liu, Huang, Zhai and Liu (2023), Learning by Applying: A General Framework for Mathematical
  Reasoning via Enhancing Explicit Knowledge Learning, AAAI
version: 1
order: 30
baseline: ori
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
target: mwpbaselines.methods.leap_ek:LeapEk
published_as: leap-paper
settings:
  method:
    respell: false  # as for ORI
    knowledge: auto  # a knowledge base's name, your file, or none
    semantics: true  # use the semantics-enhanced module
    reasoning: true  # use the reasoning-enhanced module
    dropout: 0.5  # in those modules
    operator_edges: uniform  # operators hear all words alike, or none (`zero`)
neutral:
  method.respell: false
limits:
  method.dropout: {min: 0, max: 0.95}
  method.operator_edges: {choices: [uniform, zero]}
