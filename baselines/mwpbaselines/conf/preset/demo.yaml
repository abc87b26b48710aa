# Chosen on generated problems other than the test set's.
defaults: [small, _self_]
title: Seconds, for the quick start
like: small
when:
  dataset:
    toy:
      model: {embedding: 48, hidden: 48, dropout: 0.0, label_smoothing: 0.1}
      train: {epochs: 11, batch_size: 50, learning_rate: 2.0e-2}
