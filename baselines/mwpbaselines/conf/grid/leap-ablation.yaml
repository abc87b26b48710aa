# Table 2 of the LeAp paper: without the semantics-enhanced module, and without the reasoning one.
- &whole
  preset: paper
  dataset: [math23k, mawps-1921, svamp]
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md]
  method: [ori, leap]
  seed: [0, 1, 2, 3, 4]
- {<<: *whole, method: leap, method.semantics: false}
- {<<: *whole, method: leap, method.reasoning: false}
- {<<: *whole, dataset: math23k, backbone: multi-ed}
- {<<: *whole, dataset: math23k, backbone: multi-ed, method: leap, method.semantics: false}
- {<<: *whole, dataset: math23k, backbone: multi-ed, method: leap, method.reasoning: false}
