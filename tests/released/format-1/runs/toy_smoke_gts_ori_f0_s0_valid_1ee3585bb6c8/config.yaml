format: 1
run:
  id: toy_smoke_gts_ori_f0_s0_valid_1ee3585bb6c8
  dataset: toy
  preset: smoke
  backbone: gts
  method: ori
  variant: model.embedding=4 model.hidden=4 train.epochs=4
  fold: 0
  seed: 0
  split: valid
  folds: 1
  protocol: generated training and test sets
  metric: answer_accuracy
  supervision: equations
  train_file: null
  titles:
    dataset: Toy
    backbone: GTS
    method: ORI
  data_key: 2decc8780708
  cell_key: 7e6119fe3d6d
settings:
  dataset.train_file: null
  validate: true
  select: last
  device: auto
  threads: 1
  model.embedding: 4
  model.embedding_std: 1.0
  model.hidden: 4
  model.layers: 1
  model.dropout: 0.1
  model.min_word_count: 5
  model.min_constant_count: 5
  model.typed_numbers: false
  train.epochs: 4
  train.batch_size: 32
  train.bucket_batches: 20
  train.optimizer: adam
  train.learning_rate: 0.01
  train.schedule: step
  train.halve_every: 20
  train.weight_decay: 1.0e-05
  train.clip_norm: 0.0
  decode.beam: 2
  decode.max_symbols: 15
