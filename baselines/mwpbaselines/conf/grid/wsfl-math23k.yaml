# Table 4 and Figure 3 of the WSFL paper. Each method has its own paper's symbols and sizes.
- &wsfl
  preset: paper
  dataset: math23k-cv
  backbone: [seq2seq, gts]
  method: wsfl
  method.constants: "1 100"
  method.extra_operators: 15
  method.beta: [0.5, 1, 2]
  seed: [0, 1, 2, 3, 4]
- {<<: *wsfl, method.beta: 1, method.dbs: false}
- preset: paper
  dataset: math23k-cv
  backbone: [seq2seq, gts]
  method: [ori, reinforce, mapo, lbf]
  method.power: true
  seed: [0, 1, 2, 3, 4]
