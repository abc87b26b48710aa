# The sweep that CI checks against reference.json.
- &plain
  dataset: mawps-1921
  fold: 0
  backbone: [seq2seq, gts]
  method: ori
  seed: [0, 1, 2]
  model.embedding: 64
  model.hidden: 64
  train.epochs: 10
  train.learning_rate: 0.01
- {<<: *plain, backbone: gts, method: leap-ek}
