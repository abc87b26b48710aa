# Table 1 of the LeAp paper, and its top pairs, Precision@50 and case study.
- &published
  preset: paper
  dataset: [math23k, mawps-1921, svamp]
  backbone: [seq2seq, gts, graph2tree, hms, tsn-md]
  method: [ori, leap, leap-ek]
  seed: [0, 1, 2, 3, 4]
- <<: *published
  dataset: math23k
  backbone: multi-ed
