title: TSN-MD
citation: >-
  Zhang et al. (2020), Teacher-Student Networks with Multiple Decoders for Solving Math Word
  Problem, IJCAI
version: 1
order: 50
target: mwpbaselines.backbones.tsn_md:TsnMd
declares: [mwpbaselines.settings.backbones:TsnMdSettings]
stages:
  teacher:
    target: mwpbaselines.methods.teacher:train_teacher
    cost: mwpbaselines.cost:teacher
    settings: [model., train., decode.max_symbols, method.respell]
    when: {method: [ori, leap, leap-ek]}
