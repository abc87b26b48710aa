title: Short first
supervision: equations
solver: mwpbaselines.parts:NeuralSolver
target: short_first:ShortFirst
settings:
  method:
    strength: 1.0
