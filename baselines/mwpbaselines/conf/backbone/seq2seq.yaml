title: Seq2Seq
citation: >-
  Luong, Pham and Manning (2015), Effective Approaches to Attention-based Neural Machine
  Translation, EMNLP
version: 1
order: 10
target: mwpbaselines.backbones.seq2seq:Seq2Seq
settings:
  backbone:
    teacher_forcing: 0.9  # the share of batches in which the decoder is fed gold symbols
    joined: false  # be WSFL's policy: half-width directions, joined, and dot-product attention
neutral:
  backbone.joined: false
limits:
  backbone.teacher_forcing: {min: 0, max: 1}
