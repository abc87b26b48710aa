title: WSFL (Wu and Nakayama, 2022)
preset: wsfl-paper
related: [math23k, mawps, mawps-1921, svamp]
claims:
  - text: From answers alone, WSFL reaches about 80% of supervised accuracy.
    first: {method: wsfl}
    second: {method: ori}
    times: 0.8
    above: -2
    where: &gts {math23k-cv: [gts]}
  - text: WSFL's policy beats REINFORCE.
    first: {method: wsfl, measure: policy}
    second: {method: reinforce}
    where: &seq2seq {math23k-cv: [seq2seq]}
  - text: WSFL's policy beats MAPO.
    first: {method: wsfl, measure: policy}
    second: {method: mapo}
    where: *seq2seq
  - text: WSFL's policy beats LBF.
    first: {method: wsfl, measure: policy}
    second: {method: lbf}
    where: *seq2seq
  - text: A tree decoder trained on WSFL's formulas beats MAPO.
    first: {method: wsfl}
    second: {method: mapo}
    where: *gts
  - text: A tree decoder trained on WSFL's formulas beats LBF.
    first: {method: wsfl}
    second: {method: lbf}
    where: *gts
  - text: WSFL finds more formulas than REINFORCE.
    first: {method: wsfl, measure: solved}
    second: {method: reinforce, measure: solved}
    where: *seq2seq
  - text: Difference-based scoring finds more formulas.
    first: {method: wsfl, measure: solved}
    second: {method: wsfl, measure: solved, settings: {method.dbs: false}}
    where: *gts
  - text: Its weight β matters little.
    first: {method: wsfl, measure: policy, settings: {method.beta: 0.5}}
    second: {method: wsfl, measure: policy, settings: {method.beta: 2}}
    above: -2
    below: 2
    where: *gts
  - text: With annotations, WSFL's policy beats training on them alone.
    first: &annotated {method: wsfl, measure: policy, settings: {method.pretrain: annotations}}
    second: {method: reinforce, settings: {method.pretrain: annotations, method.pretrain_share: 1}}
    where: &mathqa {mathqa: [seq2seq]}
    related: []
  - text: With annotations, WSFL's policy beats REINFORCE.
    first: *annotated
    second: {method: reinforce, settings: {method.pretrain: annotations}}
    where: *mathqa
    related: []
