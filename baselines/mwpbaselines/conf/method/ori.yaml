title: ORI
version: 1
order: 10
supervision: equations
solver: mwpbaselines.solver:NeuralSolver
cost: mwpbaselines.cost:training
preload: [torch, torch._dynamo]
target: mwpbaselines.methods.ori:Ori
declares: [mwpbaselines.settings.supervised:OriSettings]
