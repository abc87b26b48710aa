format: 1
run:
  id: toy_smoke_gts_reinforce_f0_s0_f74c0f070a46
  dataset: toy
  preset: smoke
  backbone: gts
  method: reinforce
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
    backbone: GTS
    method: REINFORCE
  data_key: 4b3a7fd6e47c
  supervision: answers
  cell_key: 3a8c3eec50fc
  versions:
    backbone: 1
    method: 2
  presentation:
    baselines:
      backbone: gts
      method: lbf
    order:
      backbone: 20
      method: 50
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
  train.learning_rate: 0.01
  train.finetune_learning_rate: 2.0e-05
  train.schedule: step
  train.halve_every: 20
  train.weight_decay: 1.0e-05
  train.clip_norm: 0.0
  train.bf16: false
  decode.beam: 2
  decode.max_symbols: 15
  method.attempts: 1000000
  method.constants: 1 100
  method.power: false
  method.use_every_number: false
  method.extra_operators: 2
  method.max_operators: 15
  method.tolerance: 1.0e-05
  method.warm_up: 0.05
  method.constants_after: 0.01
  method.likelihood: free
  method.baseline: others
  method.pretrain: none
  method.pretrain_share: 0.5
  method.draws: 4
  decode.grammar: true
