# The runs that settle the LeAp paper's claims, at its own settings.
- &main
  preset: leap-paper
  dataset: [math23k, mawps-1921, svamp]
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md]
  method: [ori, leap, leap-ek]
  seed: [0, 1, 2, 3, 4]
- {<<: *main, method: leap, method.semantics: false}
- {<<: *main, method: leap, method.reasoning: false}
- {<<: *main, method: leap, backbone: [seq2seq, gts, graph2tree], method.alpha: [0, 0.4, 0.6]}
- {<<: *main, dataset: math23k, backbone: multi-ed}
- {<<: *main, dataset: math23k, backbone: multi-ed, method: leap, method.semantics: false}
- {<<: *main, dataset: math23k, backbone: multi-ed, method: leap, method.reasoning: false}
