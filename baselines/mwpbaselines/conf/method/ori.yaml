title: ORI
version: 1
order: 10
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
target: mwpbaselines.methods.ori:Ori
settings:
  method:
    # Rewrite the gold equations as ENUM spells them; those with ^ or over five operators stay.
    respell: false
neutral:
  method.respell: false
