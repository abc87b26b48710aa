format: 1
run:
  id: own-4c89fbc7_smoke_gts_enum_f0_s0_881535ce0059
  dataset: shop.csv
  preset: smoke
  backbone: gts
  method: enum
  variant: model.embedding=4 model.hidden=4
  fold: 0
  seed: 0
  split: test
  folds: 1
  protocol: the file's own split (contents 4c89fbc7)
  metric: answer_accuracy
  train_file: null
  titles:
    dataset: shop.csv
    backbone: GTS
    method: ENUM
  data_key: 0d30d2f37a39
  reading:
    language: en
    convention: raw
  supervision: answers
  cell_key: eeaaa104c33d
settings:
  dataset.train_file: null
  validate: false
  select: last
  device: auto
  threads: 1
  checkpoint_minutes: 5.0
  model.embedding: 4
  model.embedding_std: 1.0
  model.hidden: 4
  model.layers: 1
  model.dropout: 0.1
  model.min_word_count: 5
  model.min_constant_count: 5
  model.typed_numbers: false
  model.fp16: false
  train.epochs: 2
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
  method.attempts: 100000000000
  method.constants: 1 100
  method.power: false
  method.use_every_number: false
  method.extra_operators: 2
  method.max_operators: 5
  method.attempts_a_problem: 20000
  method.tolerance: 0.0001
  method.candidates: 64
  method.margin: 4.0
  method.unused_cost: 1.0
  method.learn_prior: true
  method.prior_weight: 0.5
  method.in_loss: 3
  method.sure: 0.95
  method.rerankings: 3
  method.settled_after: 0.45
  decode.grammar: true
