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
preload: [torch, torch._dynamo]
target: mwpbaselines.methods.leap:Leap
published_as: leap-paper
declares: [mwpbaselines.settings.supervised:LeapSettings]
