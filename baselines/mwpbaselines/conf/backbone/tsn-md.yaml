title: TSN-MD
citation: >-
  Zhang et al. (2020), Teacher-Student Networks with Multiple Decoders for Solving Math Word
  Problem, IJCAI
version: 1
order: 50
target: mwpbaselines.backbones.tsn_md:TsnMd
settings:
  backbone:
    distillation: 0.15  # the teacher's share of each decoder's loss
    diversity: 0.1  # the weight of the penalty on the decoders' agreement
    mask_rate: 0.01  # the share of the states hidden from the second decoder in training
limits:
  backbone.distillation: {min: 0, max: 1}
  backbone.diversity: {min: 0}
  backbone.mask_rate: {min: 0, max: 0.95}
stages:
  teacher:
    target: mwpbaselines.methods.teacher:train_teacher
    cost: mwpbaselines.cost:teacher
    settings: [model., train., decode.max_symbols, method.respell]
    when: {method: [ori, leap, leap-ek]}
