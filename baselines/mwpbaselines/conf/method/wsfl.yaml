defaults: [shared/answers@_here_, _self_]
title: WSFL
citation: >-
  Wu and Nakayama (2022), Weakly Supervised Formula Learner for Solving Mathematical Problems
version: 1
order: 40
target: mwpbaselines.methods.wsfl:Wsfl
published_as: wsfl-paper
has_policy: true
notes:
  search: >-
    WSFL searches before its backbone is trained, so up to the dot its accuracy is its policy's.
declares: [mwpbaselines.settings.answers:WsflSettings]
when:
  preset:
    small:
      method:
        prune: false
        searches: 64
        updates: 20
        respell: false
        policy_embedding: 64
        policy_hidden: 128
        policy_layers: 1
        policy_learning_rate: 4.0e-3
        pretrain_updates: 3_000
    smoke:
      method:
        iterations: 3
        nodes: 300
        prune: false
        tries: 1
        updates: 5
        respell: false
        policy_embedding: 16
        policy_hidden: 32
        policy_layers: 1
        policy_learning_rate: 1.0e-2
        pretrain_updates: 20
cases:
  - preset: [small]  # chosen on Math23K's validation set
    dataset: [math23k, math23k-cv]
    method.searches: 256
    method.updates: 100
    method.respell: true
    method.policy_embedding_std: 0.3
    method.policy_dropout: 0.3
    method.policy_learning_rate: 3.0e-3
  - preset: [small]  # the winner of `tune` on MAWPS-1921: see docs/results.md
    dataset: [mawps-1921, mawps, asdiv-a, svamp, own-few]
    method.beta: 0.5
    method.respell: true
    method.policy_dropout: 0.3
    model.dropout: 0.1
    train.learning_rate: 3.13e-3
stages:
  search:
    target: mwpbaselines.methods.wsfl:search
    cost: mwpbaselines.cost:search
    gpu: false
    settings: [method., model.min_word_count, model.typed_numbers, model.fp16, decode.max_symbols]
    when: {method.policy: [network]}
