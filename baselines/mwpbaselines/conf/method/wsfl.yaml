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
settings:
  method:
    tolerance: 1.0e-3
    dbs: true
    beta: 1.0
    length_bonus: true
    execute: proposed
    iterations: 20
    nodes: 6_000
    prune: true
    searches: 256
    refill: false
    tries: 3
    updates: 100
    respell: true
    policy: network
    policy_embedding: 300
    policy_embedding_std: 1.0
    policy_hidden: 512
    policy_layers: 2
    policy_dropout: 0.0
    policy_batch_size: 64
    policy_learning_rate: 1.0e-3
    pretrain: none
    pretrain_updates: 20_000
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
neutral:
  method.prune: false
  method.policy_embedding_std: 1.0
  method.respell: false
  method.policy_dropout: 0.0
stages:
  search:
    target: mwpbaselines.methods.wsfl:search
    cost: mwpbaselines.cost:search
    gpu: false
    settings: [method., model.min_word_count, model.typed_numbers, model.fp16, decode.max_symbols]
    when: {method.policy: [network]}
limits:
  method.beta: {min: 0}
  method.execute: {choices: [chosen, proposed]}
  method.iterations: {min: 1, max: 1_000_000_000}
  method.nodes: {min: 3, max: 1_000_000}
  method.searches: {min: 1, max: 1024}
  method.tries: {min: 0}
  method.updates: {min: 0}
  method.policy: {choices: [network, backbone]}
  method.policy_embedding: {min: 1, max: 8192}
  method.policy_embedding_std: {min: 0}
  method.policy_dropout: {min: 0, max: 0.95}
  method.policy_hidden: {min: 2, max: 8192}
  method.policy_layers: {min: 1, max: 16}
  method.policy_batch_size: {min: 1, max: 100_000}
  method.policy_learning_rate: {min: 0}
  method.pretrain: {choices: [none, annotations]}
  method.pretrain_updates: {min: 0}
