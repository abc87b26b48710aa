title: Graph2Tree
citation: >-
  Zhang et al. (2020), Graph-to-Tree Learning for Solving Math Word Problems, ACL
version: 1
order: 30
target: mwpbaselines.backbones.graph2tree:Graph2Tree
settings:
  parser: auto
  backbone:
    graph_dropout: 0.3  # dropout in the graph block
when:
  preset:
    paper: {parser: spacy}
limits:
  backbone.graph_dropout: {min: 0, max: 0.95}
  model.hidden: {min: 4}
