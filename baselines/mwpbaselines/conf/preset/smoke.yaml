defaults: [paper, _self_]
title: Seconds, to see that everything runs
settings:
  model:
    embedding: 16
    hidden: 32
    layers: 1
    dropout: 0.1
  train:
    epochs: 2
    batch_size: 32
    bucket_batches: 20
    learning_rate: 1.0e-2
  decode:
    beam: 2
    max_symbols: 15
