defaults: [stepping, _self_]
settings:
  method: {shown: 1, hidden: 1}
stages:
  common: {settings: [method.shown], target: "fake_solvers:common_stage", gpu: false}
