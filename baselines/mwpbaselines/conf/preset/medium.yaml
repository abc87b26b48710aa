# Chosen on Math23K's validation data, with the default backbone and method: see docs/results.md.
defaults: [small, _self_]
title: Near the published accuracy, at an eighth of the cost
like: small
settings:
  model:
    word2vec: true
    hidden: 192
    layers: 2
    label_smoothing: 0.1
  train:
    epochs: 28
    batch_size: 128
    weight_decay: 0.2
