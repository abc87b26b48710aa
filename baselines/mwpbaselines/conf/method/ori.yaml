title: ORI
version: 1
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
target: mwpbaselines.methods.ori:Ori
