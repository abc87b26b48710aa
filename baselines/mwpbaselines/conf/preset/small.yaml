# Chosen on validation data, with the default backbone and method: see docs/results.md.
defaults: [paper, _self_]
title: Minutes on one CPU core
settings:
  model:
    embedding_std: 0.5
    hidden: 128
    layers: 1
    dropout: 0.3
    typed_numbers: true
  train:
    epochs: 28
    bucket_batches: 20
    optimizer: adamw
    learning_rate: 4.0e-3
    schedule: one-cycle
    weight_decay: 0.05
    clip_norm: 2.0
when:
  dataset:
    mawps-1921: &few_problems
      model: {embedding_std: 1.0, dropout: 0.35}
      train: {epochs: 30, batch_size: 32}
    mawps: *few_problems
    asdiv-a: *few_problems
    svamp: *few_problems
    own-few: *few_problems
    own-tiny:
      model: {embedding: 64, hidden: 64, dropout: 0.15, min_word_count: 1, min_constant_count: 1}
      train: {epochs: 40, batch_size: 16, learning_rate: 1.0e-2}
    toy:
      model: {embedding: 64, hidden: 64, dropout: 0.15, min_word_count: 1}
      train: {epochs: 15, batch_size: 32, learning_rate: 1.0e-2}
