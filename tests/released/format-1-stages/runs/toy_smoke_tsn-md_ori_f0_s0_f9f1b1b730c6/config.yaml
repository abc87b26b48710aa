format: 1
run:
  id: toy_smoke_tsn-md_ori_f0_s0_f9f1b1b730c6
  dataset: toy
  preset: smoke
  backbone: tsn-md
  method: ori
  variant: model.embedding=4 model.hidden=4
  fold: 0
  seed: 0
  split: test
  folds: 1
  protocol: generated training and test sets
  metric: answer_accuracy
  train_file: null
  titles:
    dataset: Toy
    backbone: TSN-MD
    method: ORI
  data_key: 4b3a7fd6e47c
  supervision: equations
  cell_key: 6b64037275b9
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
  backbone.distillation: 0.15
  backbone.diversity: 0.1
  backbone.mask_rate: 0.01
