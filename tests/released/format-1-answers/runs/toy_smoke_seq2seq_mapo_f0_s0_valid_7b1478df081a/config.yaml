format: 1
run:
  id: toy_smoke_seq2seq_mapo_f0_s0_valid_7b1478df081a
  dataset: toy
  preset: smoke
  backbone: seq2seq
  method: mapo
  variant: method.attempts=4000 model.embedding=4 model.hidden=4
  fold: 0
  seed: 0
  split: valid
  folds: 1
  protocol: generated training and test sets
  metric: answer_accuracy
  supervision: answers
  train_file: null
  titles:
    dataset: Toy
    backbone: Seq2Seq
    method: MAPO
  data_key: 2decc8780708
  cell_key: cc294615f41d
settings:
  dataset.train_file: null
  validate: true
  select: last
  device: cpu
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
  backbone.teacher_forcing: 0.9
  method.attempts: 4000
  method.constants: 1 100
  method.power: false
  method.use_every_number: false
  method.extra_operators: 2
  method.max_operators: 15
  method.tolerance: 1.0e-05
  method.warm_up: 0.05
  method.constants_after: 0.01
  method.likelihood: free
  method.buffer: 10
  method.weighting: clipped
  method.clip: 0.1
  decode.grammar: true
