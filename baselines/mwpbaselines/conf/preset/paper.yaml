title: The published settings
settings:
  model:
    embedding: 128
    embedding_std: 1.0
    word2vec: false
    hidden: 512
    layers: 2
    dropout: 0.5
    label_smoothing: 0.0
    min_word_count: 5
    min_constant_count: 5
    typed_numbers: false
    fp16: false
    pretrained: null
    finetune: false
  train:
    epochs: 80
    batch_size: 64
    bucket_batches: 1
    optimizer: adam
    learning_rate: 1.0e-3
    finetune_learning_rate: 2.0e-5
    schedule: step
    halve_every: 20
    weight_decay: 1.0e-5
    clip_norm: 0.0
    bf16: false
  decode:
    beam: 5
    max_symbols: 45
when:
  dataset:
    svamp:
      model: {min_word_count: 1}
limits:
  model.embedding: {min: 1, max: 8192}
  model.embedding_std: {min: 0}
  model.hidden: {min: 1, max: 8192}
  model.layers: {min: 1, max: 16}
  model.dropout: {min: 0, max: 0.95}
  model.label_smoothing: {min: 0, max: 0.9}
  model.min_word_count: {min: 1}
  model.min_constant_count: {min: 1}
  train.epochs: {min: 0}
  train.batch_size: {min: 1}
  train.bucket_batches: {min: 1}
  train.optimizer: {choices: [adam, adamw]}
  train.learning_rate: {min: 0}
  train.finetune_learning_rate: {min: 0}
  train.schedule: {choices: [step, one-cycle]}
  train.halve_every: {min: 1}
  train.weight_decay: {min: 0}
  train.clip_norm: {min: 0}
  decode.beam: {min: 1, max: 100}
  decode.max_symbols: {min: 1, max: 1000}
neutral:
  model.label_smoothing: 0.0
  model.word2vec: false
  model.fp16: false
  model.pretrained: null
  model.finetune: false
  train.finetune_learning_rate: 2.0e-5
  train.bf16: false
pins:
  model.pretrained: mwpbaselines.hub:pin_encoder
ranked_apart: [model.pretrained, model.finetune]
stages:
  features:
    target: mwpbaselines.inputs.features:store_features
    cost: mwpbaselines.cost:features
    whole_dataset: true
    settings: [model.pretrained]
    when: {model.finetune: [false]}
    unless: {model.pretrained: [null]}
