# What `mwpbench tune` searches for the four published answer-only methods. See docs/results.md.
# Each gets the same two settings of training, and three or four of its own.
train.learning_rate: {low: 1.0e-3, high: 8.0e-3, log: true}
model.dropout: [0.1, 0.2, 0.35]
# WSFL
method.respell: [false, true]
method.policy_dropout: [0.0, 0.3]
method.beta: [0.5, 1.0]
# REINFORCE
method.advantage: [others, grpo, maxrl]
method.entropy: [0.1, 0.3, 0.5, 0.8]
method.draws: [8, 16]
# MAPO and LBF
method.warm_up: [0.15, 0.3, 0.5]
method.constants_after: [0.01, 0.25, 0.5]
method.clip: [0.1, 0.5, 0.9]  # MAPO's
method.fix_rounds: [10, 50]  # LBF's
