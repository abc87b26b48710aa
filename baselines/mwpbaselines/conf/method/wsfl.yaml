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
    execute: chosen
    iterations: 10_000
    nodes: 160_000
    prune: true
    searches: 8
    refill: true
    tries: 0
    updates: 500
    policy: network
    policy_embedding: 300
    policy_hidden: 512
    policy_layers: 2
    policy_batch_size: 64
    policy_learning_rate: 1.0e-3
    pretrain: none
    pretrain_updates: 20_000
when:
  preset:
    small:
      method:
        execute: proposed
        iterations: 20
        nodes: 6_000
        prune: false
        searches: 64
        refill: false
        tries: 3
        updates: 20
        policy_embedding: 64
        policy_hidden: 128
        policy_layers: 1
        policy_learning_rate: 4.0e-3
        pretrain_updates: 3_000
    smoke:
      method:
        execute: proposed
        iterations: 3
        nodes: 300
        prune: false
        searches: 256
        refill: false
        tries: 1
        updates: 5
        policy_embedding: 16
        policy_hidden: 32
        policy_layers: 1
        policy_learning_rate: 1.0e-2
        pretrain_updates: 20
neutral:
  method.prune: false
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
  method.policy_hidden: {min: 2, max: 8192}
  method.policy_layers: {min: 1, max: 16}
  method.policy_batch_size: {min: 1, max: 100_000}
  method.policy_learning_rate: {min: 0}
  method.pretrain: {choices: [none, annotations]}
  method.pretrain_updates: {min: 0}
