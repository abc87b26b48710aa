supervision: equations
solver: fake_solvers:Spy
