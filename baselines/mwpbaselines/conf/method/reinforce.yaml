defaults: [shared/online@_here_, _self_]
title: REINFORCE
version: 1
order: 50
target: mwpbaselines.methods.reinforce:Reinforce
settings:
  method:
    likelihood: free
    baseline: none
    pretrain: none
    pretrain_share: 0.5
limits:
  method.baseline: {choices: [none, average]}
  method.pretrain: {choices: [none, annotations]}
  method.pretrain_share: {min: 0, max: 1}
