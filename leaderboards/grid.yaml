# The runs that these pages hold. See docs/results.md.
- dataset: svamp
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed, deduct]
  method: all
  seed: [0, 1, 2]
- {dataset: svamp, backbone: [seq2seq, gts, graph2tree, hms], method.respell: true, seed: [0, 1, 2]}
- {dataset: [asdiv-a, svamp-official]}
- dataset: svamp-official
  method: llm
  method.model: HuggingFaceTB/SmolLM2-135M-Instruct@77663ec67627ba28c6aff765817cb5530629a65d
  method.shots: 2
  method.max_tokens: 128
- &frozen
  dataset: svamp
  seed: [0, 1, 2]
  model.pretrained: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
- {<<: *frozen, backbone: graph2tree, method: [ori, enum]}
- <<: *frozen
  backbone: graph2tree
  seed: 0
  model.finetune: true
  train.epochs: 5
  train.batch_size: 8
  train.learning_rate: 2.0e-3
  train.finetune_learning_rate: 4.0e-5
- dataset: math23k
  backbone: graph2tree
  method: [ori, enum]
  model.pretrained: google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea
- dataset: math23k
  preset: medium
  backbone: graph2tree
  method: [ori, enum]
  seed: [0, 1, 2]
  model.pretrained: google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea
  model.number_features: true
  train.bf16: true
- {dataset: mawps-1921, preset: paper}
- {dataset: math23k, preset: medium, seed: [0, 1, 2]}
- {dataset: math23k, preset: medium, train.bf16: true}
- {dataset: math23k, method: [ori, leap, leap-ek, wsfl, mapo, lbf, enum], seed: [1, 2]}
- dataset: [mawps, math23k]
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed]
  method: all
- {dataset: math23k-cv, preset: medium, backbone: graph2tree, method: enum}
- dataset: mathqa
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed]
  method: [ori, leap-ek]
- {dataset: mathqa, backbone: [seq2seq, gts, graph2tree], method: lbf}
- &annotated
  dataset: mathqa
  backbone: seq2seq
  method: [wsfl, reinforce]
  method.pretrain: annotations
  method.extra_operators: 15
  method.max_operators: 15
- {<<: *annotated, method: reinforce, method.pretrain_share: 1}
- {dataset: mawps-1921, method: all, seed: [0, 1, 2]}
- {dataset: mawps-1921, method: leap, method.alpha: [0, 0.4, 0.6]}
- {dataset: mawps-1921, method: leap, method.prior_words: base, method.directed: true, seed: [0, 1, 2]}
- {dataset: mawps-1921, method: leap, method.semantics: false}
- {dataset: mawps-1921, method: leap, method.reasoning: false, seed: [0, 1, 2]}
- {dataset: mawps-1921, method: wsfl, method.dbs: false, seed: [0, 1, 2]}
- {dataset: mawps-1921, method: wsfl, method.beta: 2, seed: [0, 1, 2]}
