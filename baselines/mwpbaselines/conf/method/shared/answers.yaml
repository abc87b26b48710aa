# What the answer-only methods have in common: the symbols, the sizes and the budget.
supervision: answers
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
preload: [torch, torch._dynamo, numba]
settings:
  decode:
    grammar: true
when:
  dataset:
    math23k: &math23k
      method: {constants: "1 3.14", use_every_number: true}
    math23k-cv: *math23k
    mathqa:
      method: {constants: "1 2 3 100", max_operators: 7}
  preset:
    small:
      method: {attempts: 30_000_000}
    smoke:
      method: {attempts: 1_000_000}
