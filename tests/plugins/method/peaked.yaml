supervision: equations
solver: fake_solvers:Peaked
settings:
  method: {rate: 1.0, width: 1}
limits:
  method.rate: {max: 100}
