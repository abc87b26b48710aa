title: LeAp (Liu et al., 2023)
preset: leap-paper
related: [mawps]
claims:
  - text: LeAp is more accurate than ORI.
    first: {method: leap}
    second: {method: ori}
    where: &everywhere
      math23k: [seq2seq, gts, graph2tree, hms, tsn-md, multi-ed]
      mawps-1921: [seq2seq, gts, graph2tree, hms, tsn-md]
      svamp: [seq2seq, gts, graph2tree, hms, tsn-md]
  - text: A learned graph beats an external one.
    first: {method: leap}
    second: {method: leap-ek}
    where: *everywhere
  - text: The semantics-enhanced module helps.
    first: {method: leap}
    second: {method: leap, settings: {method.semantics: false}}
    where: *everywhere
  - text: The reasoning-enhanced module helps.
    first: {method: leap}
    second: {method: leap, settings: {method.reasoning: false}}
    where: *everywhere
  - text: Knowing more of the knowledge base helps.
    first: {method: leap, settings: {method.alpha: 0.6}}
    second: {method: leap, settings: {method.alpha: 0}}
    where: &three_backbones
      math23k: [seq2seq, gts, graph2tree]
      mawps-1921: [seq2seq, gts, graph2tree]
      svamp: [seq2seq, gts, graph2tree]
  - text: Knowing none of it, LeAp still beats ORI.
    first: {method: leap, settings: {method.alpha: 0}}
    second: {method: ori}
    where: *three_backbones
  - text: LeAp finds held-out pairs better than Co-occur, TF-IDF and LP.
    first: {method: leap, measure: precision, about: "the authors' Precision@50 of {}"}
    second:
      method: leap
      measure: rival-precision
      about: that of the best other ranking in the runs of {}
    where: *everywhere
