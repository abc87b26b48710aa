title: ORI
version: 1
order: 10
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
target: mwpbaselines.methods.ori:Ori
