format: 1
run:
  id: toy_smoke_hms_ori_f0_s0_12a4ffdda330
  dataset: toy
  preset: smoke
  backbone: hms
  method: ori
  variant: model.embedding=4 model.hidden=4 parser=none train.epochs=6
  fold: 0
  seed: 0
  split: test
  folds: 1
  protocol: generated training and test sets
  metric: answer_accuracy
  train_file: null
  titles:
    dataset: Toy
    backbone: HMS
    method: ORI
  data_key: 4b3a7fd6e47c
  supervision: equations
  cell_key: cfdf665ae94f
  versions:
    backbone: 1
    method: 1
  presentation:
    baselines:
      backbone: gts
      method: ori
    order:
      backbone: 40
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
  train.epochs: 6
  train.batch_size: 32
  train.bucket_batches: 20
  train.optimizer: adam
  train.learning_rate: 0.01
  train.finetune_learning_rate: 2.0e-05
  train.schedule: step
  train.halve_every: 20
  train.weight_decay: 1.0e-05
  train.clip_norm: 0.0
  train.bf16: false
  decode.beam: 1
  decode.max_symbols: 15
  parser: none
  backbone.word2vec: true
  method.respell: false
