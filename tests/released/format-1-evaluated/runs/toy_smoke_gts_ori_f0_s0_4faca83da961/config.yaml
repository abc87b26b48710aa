format: 1
run:
  id: toy_smoke_gts_ori_f0_s0_4faca83da961
  dataset: toy
  preset: smoke
  backbone: gts
  method: ori
  variant: model.embedding=4 model.hidden=4 train.learning_rate=1e+30
  fold: 0
  seed: 0
  split: test
  folds: 1
  protocol: generated training and test sets
  metric: answer_accuracy
  train_file: null
  titles:
    dataset: Toy
    backbone: GTS
    method: ORI
  data_key: 4b3a7fd6e47c
  supervision: equations
  cell_key: 41a6ccf499b2
  versions:
    backbone: 1
    method: 1
  presentation:
    baselines:
      backbone: gts
      method: ori
    order:
      backbone: 20
      method: 10
settings:
  dataset.train_file: null
  dataset.train_share: 1.0
  validate: false
  select: last
  tuning_trials: 0
  device: auto
  threads: 1
  checkpoint_minutes: 5.0
  model.embedding: 4
  model.embedding_std: 1.0
  model.word2vec: false
  model.hidden: 4
  model.layers: 1
  model.dropout: 0.1
  model.label_smoothing: 0.0
  model.min_word_count: 5
  model.min_constant_count: 5
  model.typed_numbers: false
  model.fp16: false
  model.pretrained: null
  model.finetune: false
  train.epochs: 2
  train.batch_size: 32
  train.bucket_batches: 20
  train.optimizer: adam
  train.learning_rate: 1.0e+30
  train.finetune_learning_rate: 2.0e-05
  train.schedule: step
  train.halve_every: 20
  train.weight_decay: 1.0e-05
  train.clip_norm: 0.0
  train.bf16: false
  decode.beam: 2
  decode.max_symbols: 15
  method.respell: false
