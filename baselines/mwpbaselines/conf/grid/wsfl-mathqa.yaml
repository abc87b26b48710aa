# Tables 1 and 2 of the WSFL paper. All of these learn from MathQA's annotations.
- &raw
  preset: paper
  dataset: mathqa
  backbone: seq2seq
  method: ori
  seed: [0, 1, 2, 3, 4]
- <<: *raw
  method: reinforce
  method.pretrain: annotations
  method.pretrain_share: [0.5, 1]  # at 1, the raw annotations alone, in the search's symbols
- <<: *raw
  method: wsfl
  method.pretrain: annotations
  method.extra_operators: 15
  method.max_operators: 15
  method.dbs: [true, false]
