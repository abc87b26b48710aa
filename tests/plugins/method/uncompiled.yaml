defaults: [spy, _self_]
solver: fake_solvers:Uncompiled
