# The quick start.
- &plain
  dataset: toy
  preset: demo
  backbone: [seq2seq, gts]
  method: ori
  seed: [0, 1, 2]
- {<<: *plain, backbone: gts, method: leap-ek}
- {<<: *plain, backbone: seq2seq, method: lbf, seed: [0, 1]}
