supervision: answers
solver: fake_solvers:Stepping
stages:
  common: {settings: []}
