# Fine-tuned encoders at the published settings. See docs/pretrained.md.
- &gts  # Patel, Bhattamishra and Goyal (2021)
  preset: paper
  dataset: [svamp, mawps-1921, asdiv-a]
  backbone: gts
  seed: [0, 1, 2, 3, 4]
  model.pretrained: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
  model.finetune: true
  model.fp16: true
  model.embedding: 768
  train.schedule: one-cycle
  train.clip_norm: 1
  train.epochs: 50
  train.batch_size: 4
  train.learning_rate: 8.0e-4
  train.finetune_learning_rate: 8.0e-6
- <<: *gts
  backbone: graph2tree
  train.epochs: 70
  train.batch_size: 8
  train.learning_rate: 1.0e-3
  train.finetune_learning_rate: 1.0e-5
- <<:  # Jie, Li and Lu (2022)
    - &deduct
      backbone: deduct
      backbone.recurrent: false
      model.hidden: 768
      model.dropout: 0.1
      train.epochs: 100
      train.batch_size: 30
      train.optimizer: adamw
      train.learning_rate: 2.0e-5
      train.finetune_learning_rate: 2.0e-5
      train.weight_decay: 0.01
    - *gts
  dataset: [svamp, mawps-1921]
- <<: [*deduct, *gts]
  dataset: math23k
  model.pretrained: google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea
