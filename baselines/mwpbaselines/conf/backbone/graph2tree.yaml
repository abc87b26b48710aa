title: Graph2Tree
citation: >-
  Zhang et al. (2020), Graph-to-Tree Learning for Solving Math Word Problems, ACL
version: 1
order: 30
target: mwpbaselines.backbones.graph2tree:Graph2Tree
declares: [mwpbaselines.settings.backbones:Graph2TreeSettings]
settings:
  parser: auto
when:
  preset:
    paper: {parser: spacy}
limits:
  model.hidden: {min: 4}
