title: GTS
citation: >-
  Xie and Sun (2019), A Goal-Driven Tree-Structured Neural Model for Math Word Problems, IJCAI
version: 1
order: 20
target: mwpbaselines.backbones.gts:GTS
