title: Scripted
supervision: equations
solver: fake_solvers:Scripted
settings:
  method: {skill: 0.5, seconds: 0.0}
