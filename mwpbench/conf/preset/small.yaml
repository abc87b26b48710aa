defaults: [paper, _self_]
title: Minutes on one CPU core
settings:
  model:
    hidden: 128
    dropout: 0.2
    typed_numbers: true
  train:
    epochs: 24
    bucket_batches: 20
    optimizer: adamw
    learning_rate: 4.0e-3
    schedule: one-cycle
    weight_decay: 0.05
    clip_norm: 2.0
