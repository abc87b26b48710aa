# What `mwpbench tune` searches for the four published answer-only methods. See docs/results.md.
train.learning_rate: {low: 1.0e-3, high: 8.0e-3, log: true}
model.dropout: [0.2, 0.35]
method.respell: [false, true]  # WSFL
method.policy_dropout: [0.0, 0.3]  # WSFL
method.baseline: [others, average]  # REINFORCE
method.clip: [0.1, 0.5]  # MAPO
method.fix_rounds: [10, 50]  # LBF
