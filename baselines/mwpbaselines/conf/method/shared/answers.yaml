# What the answer-only methods have in common: the symbols, the sizes and the budget.
supervision: answers
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
settings:
  method:
    attempts: 100_000_000  # the search's budget
    constants: "1 100"  # numbers with spaces between them, or none
    power: false  # also use ^
    # REINFORCE at set sizes, MAPO and LBF explore no tree that is too small for all the numbers.
    use_every_number: false
    extra_operators: 2  # beyond the k - 1 that join k numbers
    max_operators: 15  # the most in any formula
  decode:
    grammar: true  # sequence decoders write only well-formed expressions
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
limits:
  method.attempts: {min: 0, max: 1_000_000_000_000_000}
  method.constants:
    pattern: 'none| *(-?[0-9]{1,15}(\.[0-9]{1,15})?( +|$)){1,32}'
    like: up to 32 numbers with spaces between them, or none
  method.extra_operators: {min: 0, max: 50}
  method.max_operators: {min: 0, max: 50}
  method.tolerance: {min: 1.0e-12}
