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
    tolerance: 1.0e-3  # how near the answer a formula must come, in the search
    dbs: true  # difference-based scoring
    beta: 1.0  # its weight
    length_bonus: true  # add 1 / length to a formula's score
    execute: proposed  # execute every neighbour at once, or only the node that is `chosen`
    iterations: 20  # the most nodes that a search explores
    nodes: 6_000  # the most that its graph holds
    prune: true  # a graph that is nearly full drops its least promising nodes, and so grows on
    searches: 256  # in a wave
    refill: false  # run further waves in the time that the first one's longest search took
    tries: 3  # searches for one template; 0 for no limit
    updates: 100  # the policy's steps after each round of searches
    respell: true  # store each formula as ENUM would spell it
    policy: network  # or the run's own `backbone`, whose search is then not shared
    policy_embedding: 300  # the size of its word vectors
    policy_embedding_std: 1.0  # their standard deviation at the start
    policy_hidden: 512  # the size of its states
    policy_layers: 2  # its recurrent layers
    policy_dropout: 0.0  # its dropout
    policy_batch_size: 64  # formulas in each of its steps
    policy_learning_rate: 1.0e-3  # Adam's, which is constant
    pretrain: none  # or `annotations`
    pretrain_updates: 20_000  # the policy's steps on those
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
